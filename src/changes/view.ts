import type { ChangeStatus, Choice, Review, ReviewComment } from './events';

export type { ChangeStatus, Choice, Review, ReviewComment };

/** A change as people see it. */
export interface ChangeView {
  id: string;
  title: string;
  /** Its author's name. */
  agent: string;
  ea: number;
  goal?: string;
  /** Its goal's branch has it, as it is now. */
  isOnGoalBranch: boolean;
  /** Its goal has a pull request that is not merged, so that is where it lands. */
  isForPull?: boolean;
  /** How many commits of that branch come before its own. */
  placeOnGoalBranch?: number;
  run?: string;
  task?: string;
  status: ChangeStatus;
  /** Epoch milliseconds of its last change of status. */
  at: number;
  /** Why it is blocked, has failed or went back, or what its reviewer should read first. */
  reason?: string;
  /** What would land, or has landed, has passed `verify`. */
  verified: boolean;
  /** It passed only with its changes to the tests. */
  changedTests: boolean;
  /** Why it lands only if a person names it. */
  held?: string;
  /** Its author has finished it, and nothing is known to be wrong with it. */
  waits: boolean;
  branch: string;
  /** The branch that it lands on. */
  target: string;
  /** The change that it merges back into, instead of the user's branch. */
  parent?: string;
  /** The changes that it builds on, which must land first. */
  after: string[];
  /** Absent once it is removed. */
  worktree?: string;
  /** The commit that it landed with. */
  commit?: string;
  files: number;
  /** Differs whenever `get_change` may answer differently. */
  revision: string;
  /** What a reviewer should know, such as tests that it deletes or skips. */
  flags: string[];
  /** Says where its files that git does not commit are kept. */
  kept?: string;
  /** The unlanded changes that it would conflict with. */
  conflicts: { change: string; agent: string; files: string[] }[];
  comments: ReviewComment[];
  /** Its reviewer's latest. `isCurrent`: it is of the change as that is now. */
  review?: Review & { round: number; isCurrent: boolean };
  /** It is one of several attempts at a task, which all have the same `contest`. */
  rival?: { contest: string; backend: string };
  /** Among those attempts, once one has been chosen. */
  choice?: Choice;
}

/** A commit that work began from, or was to land on, and that does not pass `verify`. */
export interface BrokenBase {
  branch: string;
  commit: string;
  evidence: string;
}

/** The merge queue, by the ids of its changes. */
export interface QueueView {
  /** Those that have the turn. There are none while a commit that work starts from is tested. */
  running: string[];
  /** In order. */
  waiting: string[];
  /** The `setup`, `verify` or hook line that runs. `output` is the end of what it has printed. */
  command?: { line: string; startedAt: number; output: string };
}
