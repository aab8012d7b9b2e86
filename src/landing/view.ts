import type { ChangeStatus, ReviewComment } from './events';

export type { ChangeStatus, ReviewComment };

/** A change as people see it. */
export interface ChangeView {
  id: string;
  title: string;
  /** Its author's name. */
  agent: string;
  ea: number;
  run?: string;
  task?: string;
  status: ChangeStatus;
  /** Epoch milliseconds of its last change of status. */
  at: number;
  /** Why it is blocked, has failed or went back. */
  reason?: string;
  /** What would land, or has landed, has passed `verify`. */
  verified: boolean;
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
  /** The unlanded changes that it would conflict with. */
  conflicts: { change: string; agent: string; files: string[] }[];
  comments: ReviewComment[];
}

/** A commit that work began from, or was to land on, and that does not pass `verify`. */
export interface BrokenBase {
  branch: string;
  commit: string;
  evidence: string;
}
