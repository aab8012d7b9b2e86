import type { GoalLimits } from '../../agents/goal-budget';
import type { GoalFacts } from '../../agents/overview';
import type { Spend } from '../../agents/view';
import type { Denial, GoalStatus } from '../../changes/goals/state';
import type { Evidence } from '../../changes/verifier';
import type { ChangeView } from '../../changes/view';

export type { GoalStatus };

/** A goal as people see it. */
export interface GoalView extends GoalFacts {
  /**
   * No change has failed or is blocked or held, no budget ran out, and the goal did not end empty because requests were
   * refused.
   */
  success: boolean;
  /** The branch that it lands on. */
  target?: string;
  /** The agents that are at work on it, each with what it is doing. */
  working: { name: string; activity?: string }[];
  /** What is wrong, or waits for the user, in sentences. */
  problems: string[];
  spend: Spend;
  /** Some of its agents report a cost, and others none. */
  costIsPartial: boolean;
  /** The totals past which it stops. */
  limits: GoalLimits;
  /** It has passed one of those, and has work left. */
  isOutOfBudget: boolean;
  seconds: number;
  /** Epoch milliseconds of its latest request. */
  at: number;
}

/** All that there is to say of a goal. */
export interface GoalResult extends GoalView {
  /** The EA's answer, a run's output, or a single worker's report. */
  summary: string;
  /** Those that have landed, and then those of its branch. */
  commits: { commit: string; subject: string; change?: string; isLanded: boolean }[];
  /** The tip of its branch. */
  tip?: string;
  evidence?: Evidence;
  /** What a reviewer should know. */
  flags: string[];
  /** The files that its agents changed in the user's own folder, which nothing has verified. */
  edits: string[];
  denied: Denial[];
  changes: ChangeView[];
}
