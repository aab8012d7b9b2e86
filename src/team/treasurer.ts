import type { Problem } from '../config/problem';
import { budgetAlarm } from '../org/budget';
import type { RunState } from './state';

/** Holds one execution of a run to its own budget, and to whatever keeps all agents from starting. */
export class Treasurer {
  /** Why something was refused. */
  private refusal: { message: string; overBudget: boolean } | undefined;

  constructor(
    private readonly state: RunState,
    private readonly blocker: () => Problem | undefined,
  ) {}

  get reason(): string | undefined {
    return this.refusal?.message;
  }

  get exceeded(): boolean {
    return this.refusal?.overBudget === true || budgetAlarm(this.state.spend, this.state.team)?.exceeded === true;
  }

  admits(): boolean {
    const alarm = budgetAlarm(this.state.spend, this.state.team);
    const problem = this.blocker();
    if (alarm?.exceeded) this.refusal = { message: `The run's budget is spent: ${alarm.standing}.`, overBudget: true };
    else if (problem) this.refusal = { message: problem.message, overBudget: problem.budget === true };
    return !alarm?.exceeded && !problem;
  }

  /** Those that the run has not been given yet. `member` has just finished a turn. */
  newWarnings(member: string | undefined): string[] {
    const { spend, team, members, warnings } = this.state;
    const alarm = budgetAlarm(spend, team);
    const own = members.get(member ?? '')?.spend;
    const uncounted = team.maxCostBudget !== undefined && own?.inputTokens !== undefined && own.costUsd === undefined;
    const nearing = 'The run has used 80% of its budget';
    return [
      ...(alarm && !warnings.some((warning) => warning.startsWith(nearing)) ? [`${nearing}: ${alarm.standing}.`] : []),
      ...(uncounted ? [`"${String(member)}" reports no cost, so maxCostBudget does not count it.`] : []),
    ].filter((warning) => !warnings.includes(warning));
  }
}
