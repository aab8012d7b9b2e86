import type { HookName } from './commits/hook-files';

export const CANCELLED = 'It was cancelled, and the branch has not moved.';

/** What came of offering a change. `verified` is false where there is no `verify`. */
export type Verdict =
  | { kind: 'landed'; commit: string; verified: boolean }
  /** It waits for the user's review. `reason` is what they should read first. */
  | { kind: 'pending'; verified: boolean; reason?: string; joined?: Joined }
  /** No file was changed. */
  | { kind: 'empty' }
  /** With `lostRace`, it conflicts with a change that has landed since its author last looked. */
  | { kind: 'conflict'; files: string[]; lostRace?: boolean; others?: string[] }
  /** With `advice`, the base fails too, but perhaps only for want of a set-up. */
  | { kind: 'failed'; evidence: string; baseFails: boolean; advice?: string; others?: string[]; hook?: HookName }
  /** It adds something, such as a secret, that its author is to take out. */
  | { kind: 'unfit'; reason: string }
  /** Through no fault of its author's. `lasts` tells whether trying again would be in vain. */
  | { kind: 'blocked'; reason: string; lasts(): Promise<boolean> };

/** Its goal's branch, which has it now, and the `others` there: the changes that it was verified together with. */
export interface Joined {
  branch: string;
  others: string[];
}

/** Ends a job in the queue as `blocked`, from however deep in it. */
export class Obstacle extends Error {
  constructor(
    reason: string,
    readonly lasts = (): Promise<boolean> => Promise.resolve(true),
  ) {
    super(reason);
  }
}

/** The verdict for an `Obstacle`. Any other error is thrown again. */
export function blockedBy(error: unknown): Verdict {
  if (error instanceof Obstacle) return { kind: 'blocked', reason: error.message, lasts: error.lasts };
  throw error;
}

export type Mendable = Verdict & { kind: 'conflict' | 'failed' | 'unfit' };

/** Whether its author could put it right. */
export function isMendable(verdict: Verdict): verdict is Mendable {
  return verdict.kind === 'conflict' || verdict.kind === 'failed' || verdict.kind === 'unfit';
}
