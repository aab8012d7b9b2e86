import type { LandingSettings } from '../config/landing';
import type { ChangeStatus, Choice, Intent, OldTestsFailure, Opening, Review, ReviewComment } from './events';
import { opinionHold } from './opinions/state';

/** The work of one worker or one task: a branch, and a worktree while it is needed. */
export interface Change extends Opening {
  /** How many of the folder's changes are older. */
  number: number;
  status: ChangeStatus;
  /** Epoch milliseconds of its last change of status. */
  at: number;
  /** Why it is blocked or has failed. */
  reason?: string;
  feedback?: string;
  /** The retries that it has used in a row. */
  returns: number;
  /** Its author ran out of tokens, requests or budget, so its files may be half written. */
  isCutOff: boolean;
  /** The commit message that its author, or the user, has written. */
  message?: string;
  isUsersMessage?: boolean;
  hooked?: { head: string; draft: string; message: string };
  /** Its last sealed commit. */
  head: string;
  /** All that is in `head` and is not its own work. */
  base: string;
  files: number;
  /** `head` has passed `verify`. */
  verified: boolean;
  flags: string[];
  /** The flags that keep it from landing unless a person names it. */
  holds: string[];
  /** It adds something, such as a secret, that its author should take out. */
  isUnfit: boolean;
  /** It has gone back to its author for that once. */
  wasRefused: boolean;
  /** `head` passes only with its changes to the tests. */
  oldTests?: OldTestsFailure;
  /** Says where its files that git does not commit are kept. */
  kept?: string;
  /** Its author has finished it, and has not taken it up again. */
  isFinished: boolean;
  warnings: string[];
  hasWorktree: boolean;
  /** Since it was last closed, its worktree has been removed, and so has its branch unless that holds work. */
  isCleared: boolean;
  /** The commit that the user has said may land. */
  approval?: { head: string; unlessHeld: boolean };
  /** The commit whose approval was ended by an edit that the user has not seen. */
  lapsedApproval?: string;
  intent?: Intent;
  /** The commit that it last landed with. */
  commit?: string;
  /** The commits of its landings that were undone since it last landed, oldest first. */
  undone?: string[];
  /** Not counting the landings that were undone. */
  timesLanded: number;
  accepted: string[];
  comments: ReviewComment[];
  /** What its author last said of it, if it has a reviewer. */
  report?: string;
  /** Its reviewer's, oldest first. */
  reviews: Review[];
  /** Its author has had a turn since the last of them. */
  isReviewAnswered?: boolean;
  /** Among the attempts at its task. */
  choice?: Choice;
  /** Its worktree may hold code that a sandboxed agent wrote. */
  confinement?: Confinement;
}

/** The changes of a goal build on each other, so from its first sandboxed agent on, all of them share one of these. */
export interface Confinement {
  /** The goal's, or the change's if that has no goal. */
  id: string;
  /** That agent's key, and its change. */
  agent: number;
  change: string;
  /** A commit from before that agent's work. */
  base: string;
}

export interface Landing {
  change: string;
  commit: string;
  /** These two are as the change had them then. */
  goal?: string;
  ref: string;
  /** The same for the changes that landed together, as one goal. */
  upTo?: string;
  /** With `upTo`: where `ref` was before. */
  from?: string;
}

export interface LandingState {
  /** Oldest first. */
  changes: Map<string, Change>;
  /** Those that are open or have yet to be cleared. A folder may have thousands of others. */
  active: Set<Change>;
  /** Those that only a reviewer or a judge works in. They are not among the active ones. */
  copies: Set<Change>;
  /** The latest that landed on the user's branch or were undone, oldest first. */
  recent: Change[];
  /** Each goal's own, oldest first. One that has left for another goal is there as it was then. */
  byGoal: Map<string, Change[]>;
  /** Those on the user's branches that were not undone, oldest first. */
  landings: Landing[];
  /** By goal. */
  confinements: Map<string, Confinement>;
}

export interface Rules {
  setup: string;
  /** The files that decide what `setup` does. With none, its output is not reused. */
  setupInputs: string[];
  /** Every line must pass. */
  verify: string[];
  land: LandingSettings['land'];
  copy: string[];
  /** In place of the setting, which a runner does not have. */
  timeoutSeconds?: number;
  /** With this, the commands run in a sandbox. */
  confinement?: Confinement;
}

/** Worked out at each use, so that changed settings count for work under way. */
export function rulesOf(
  change: Pick<Change, 'rules' | 'byAgent' | 'land' | 'confinement'>,
  settings: LandingSettings,
): Rules {
  const { rules = {}, byAgent, land: usual = settings.land } = change;
  const { setup = settings.setup, verify = settings.verify, land = usual, copy = settings.copy } = rules;
  const lines = byAgent ? [...new Set([settings.verify, verify])] : [verify];
  return {
    setup: setup.trim(),
    // The inputs were written for the user's own `setup`, so they do not apply to a team's.
    setupInputs: setup.trim() === settings.setup.trim() ? settings.setupInputs : [],
    verify: lines.filter((line) => line.trim() !== ''),
    // An agent's team can ask for a review that the user has not asked for, but cannot skip one.
    land: byAgent && !(usual === 'auto' && land === 'review') ? usual : land,
    copy,
    confinement: change.confinement,
  };
}

/** Whether a change was begun for a pull request. The team of an agent cannot choose that. */
export function isForPull({ rules, land, byAgent }: Pick<Opening, 'rules' | 'land' | 'byAgent'>): boolean {
  return ((byAgent ? undefined : rules?.land) ?? land) === 'pr';
}

/** Where the branches of changes lie. Git cannot use the first in a repository that has a branch of that name. */
export const BRANCH_FOLDERS = ['cadre', 'cadre-changes'] as const;

export function branchOf({ id, branch }: Pick<Change, 'id' | 'branch'>): string {
  return branch ?? `${BRANCH_FOLDERS[0]}/${id}`;
}

/** All that a reviewer should know, the weightiest first. */
export function allFlags({ oldTests, flags, warnings }: Change): string[] {
  return [...(oldTests ? [oldTests.flag] : []), ...flags, ...warnings];
}

/** Why it lands only if a person names it. */
export function holdOf(change: Change): string | undefined {
  const { oldTests, holds, parent, isCutOff, reason } = change;
  if (isCutOff) return reason;
  const reasons = parent === undefined ? [...(oldTests?.isHeld ? [oldTests.flag] : []), ...holds] : [];
  return reasons.length > 0 ? reasons.join(' ') : opinionHold(change);
}

/** Whether the user has chosen to land this very change, whatever holds it. */
export function isNamed({ approval }: Change): boolean {
  return approval !== undefined && !approval.unlessHeld;
}

/** Whether, as last sealed, it has anything that its target lacks. */
export function hasWork({ head, base, files }: Change): boolean {
  return head !== base && files > 0;
}

/** For a change that has no work left. */
export function restingStatus(change: Change): ChangeStatus {
  return change.commit === undefined ? 'empty' : 'landed';
}

/** Whether it waits for its turn in the merge queue, or has it. */
export function isInQueue({ status }: Pick<Change, 'status'>): boolean {
  return status === 'queued' || status === 'verifying';
}

/** Whether nothing of it is left to land. */
export function isClosed({ status }: Pick<Change, 'status'>): boolean {
  return status === 'landed' || status === 'empty' || status === 'undone' || status === 'discarded';
}
