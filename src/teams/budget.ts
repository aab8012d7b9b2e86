import { budgetAlarm, withTokens } from '../agents/budget';
import type { Problem } from '../config/problem';
import type { RunState } from './state';

export function overBudget({ spend, team }: RunState, moreTokens = 0): Problem | undefined {
  const alarm = budgetAlarm(withTokens(spend, moreTokens), team);
  return alarm?.exceeded
    ? { severity: 'error', budget: true, message: `The run's budget is spent: ${alarm.usage}.` }
    : undefined;
}

/** Enforces a run's own budget during one execution, and any other limit that keeps all agents from starting. */
export class RunBudget {
  /** Why something was refused. */
  private refusal: Problem | undefined;

  constructor(
    private readonly state: RunState,
    private readonly blocker: () => Problem | undefined,
  ) {}

  get reason(): string | undefined {
    return this.refusal?.message;
  }

  get exceeded(): boolean {
    return (this.refusal?.budget ?? overBudget(this.state)) !== undefined;
  }

  admits(): boolean {
    const problem = overBudget(this.state) ?? this.blocker();
    this.refusal = problem ?? this.refusal;
    return !problem;
  }

  /** Those that the run has not been given yet. `member` has just spent something. */
  newWarnings(member: string): string[] {
    const { spend, team, members, warnings } = this.state;
    const alarm = budgetAlarm(spend, team);
    const own = members.get(member)?.spend;
    const uncounted = team.maxCostBudget !== undefined && own?.inputTokens !== undefined && own.costUsd === undefined;
    const nearing = 'The run has used 80% of its budget';
    return [
      ...(alarm && !warnings.some((warning) => warning.startsWith(nearing)) ? [`${nearing}: ${alarm.usage}.`] : []),
      ...(uncounted ? [`"${member}" reports no cost, so maxCostBudget does not count it.`] : []),
    ].filter((warning) => !warnings.includes(warning));
  }
}
