import { overrunOf } from '../../agents/goal-budget';
import type { Org } from '../../agents/org';
import type { Goal } from '../../changes/goals/state';
import type { PermissionQuestion } from '../../permissions/action';
import { overBudget } from '../../teams/budget';
import { resumeRun } from '../../teams/resumption';
import type { Runs } from '../../teams/runs';
import type { RunState } from '../../teams/state';
import { askUser } from './ask-user';
import type { GoalWork } from './goal-work';

/** Asks whether a goal that is out of budget is to go on, and sets it going if so. */
export class BudgetQuestions {
  private readonly open = new Map<Goal, { withdraw: AbortController; settled: Promise<void> }>();

  constructor(
    private readonly org: Org,
    private readonly runs: Runs,
    private readonly work: Pick<GoalWork, 'busyWith' | 'progressOf'>,
  ) {}

  /** Keeps one question in the inbox for as long as the goal is out of budget, until a person has declined. */
  review(goal: Goal, isOutOfBudget: boolean): void {
    const asked = this.open.get(goal);
    if (!isOutOfBudget) asked?.withdraw.abort();
    if (!isOutOfBudget || asked || goal.isBudgetDeclined) return;
    const withdraw = new AbortController();
    const settled = this.ask(goal, withdraw.signal)
      .catch((error: unknown) => this.org.services.onError(error))
      .finally(() => this.open.delete(goal));
    this.open.set(goal, { withdraw, settled });
  }

  /** Resolves when the goal's question, if it has one, is answered or withdrawn. */
  async settled(goal: Goal): Promise<void> {
    await this.open.get(goal)?.settled;
  }

  withdrawAll(): void {
    for (const { withdraw } of this.open.values()) withdraw.abort();
  }

  /** Gives the goal one more budget. Its agents have kept their mail, so they go on by themselves. Its runs have ended. */
  goOn(goal: Goal): Promise<void> {
    const { org, runs, work } = this;
    const { goals } = org.changes;
    return work.busyWith(goal, async () => {
      const since = goal.renewal?.at ?? 0;
      const failed = runs.ofGoal(goal).filter(({ phase, endedAt = 0 }) => phase === 'failed' && endedAt >= since);
      const held = work.progressOf(goal).members.filter(({ agent }) => agent.hold?.kind === 'interrupted');
      const renew = async (): Promise<void> => {
        const renewed = goals.record({ kind: 'budget_renewed', id: goal.id });
        this.review(goal, false);
        await renewed;
        for (const { id } of failed)
          await resumeRun(org, runs, id, wasCutOff).catch((error: unknown) => org.services.onError(error));
      };
      // The agent that started a run must not read the report of its failure, which is about to be withdrawn.
      await (failed.length > 0 ? org.whilePaused(renew) : renew());
      await Promise.all(held.map(({ agent }) => org.record({ kind: 'released', key: agent.key })));
      org.advanceAll();
    });
  }

  private async ask(goal: Goal, withdrawn: AbortSignal): Promise<void> {
    const { org } = this;
    const overrun = overrunOf(goal, org.services.settings);
    if (!overrun) return;
    const question: PermissionQuestion = {
      title: `another ${overrun.more}`,
      detail: `The goal "${goal.title}" has used ${overrun.used}.`,
      action: { kind: 'budget', goal: goal.id },
    };
    const { allowed, by } = await askUser(org, goal, question, withdrawn);
    if (by !== 'person') return;
    await (allowed ? this.goOn(goal) : org.changes.goals.record({ kind: 'budget_declined', id: goal.id }));
  }
}

/** By a budget other than its own. */
function wasCutOff(state: RunState): boolean {
  return state.ending?.budgetExceeded === true && !overBudget(state);
}
