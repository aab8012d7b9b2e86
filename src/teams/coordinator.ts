import type { Team } from '../config/team';
import type { Ledger } from '../store/journal';
import type { RunEvent } from './events';
import type { RunMembers } from './members';
import type { SharedMemory } from './memory';
import { readPlan } from './plan';
import { answerPrompt, planningPrompt, repairPrompt } from './prompts';
import { about } from './roles';
import type { RunState } from './state';

/** The coordinator gave no usable answer. */
export class CoordinatorFailure extends Error {}

/** The member that plans a graph from the goal, and writes the final answer. */
export class Coordinator {
  constructor(
    private readonly name: string,
    private readonly members: RunMembers,
    private readonly ledger: Ledger<RunState, RunEvent>,
    private readonly admits: () => boolean,
  ) {}

  /** It gets one chance to repair an invalid plan. */
  async plan(goal: string, signal: AbortSignal): Promise<Team> {
    const { team } = this.ledger.state;
    const request = planningPrompt(goal, team, (agent) => about(agent, this.members.backendOf(agent.name)));
    const answer = await this.ask(request, signal);
    const first = readPlan(answer, team);
    const plan =
      'team' in first ? first : readPlan(await this.ask(repairPrompt(request, answer, first.flaws), signal), team);
    if ('team' in plan) return plan.team;
    throw new CoordinatorFailure(`The coordinator's plan was invalid twice. ${plan.flaws.join(' ')}`);
  }

  answer(goal: string, memory: SharedMemory, signal: AbortSignal): Promise<string> {
    return this.ask(answerPrompt(goal, this.ledger.state, memory), signal);
  }

  private async ask(prompt: string, signal: AbortSignal): Promise<string> {
    const start = (): Promise<boolean> => Promise.resolve(this.admits());
    const { ending, attempt, result } =
      (await this.members.perform(this.name, undefined, { prompt, retriesLeft: 0 }, { signal, start })) ?? {};
    if (attempt && (ending === 'done' || (ending === 'cut-off' && this.admits()))) return attempt.answer;
    throw new CoordinatorFailure(
      result?.error === undefined ? 'The coordinator was stopped.' : `The coordinator failed. ${result.error}`,
    );
  }
}
