import type { HookName } from './commits/hook-files';
import type { Review } from './events';
import type { Evidence } from './verifier';

export const CANCELLED = 'It was cancelled, and the branch has not moved.';

/** What came of offering a change. `verified` is false where there is no `verify`. */
export type Verdict =
  | { kind: 'landed'; commit: string; verified: boolean }
  /** It waits for the user's review. `reason` is what they should read first, and `passed` is for a reviewer. */
  | { kind: 'pending'; verified: boolean; reason?: string; joined?: Joined; passed?: Evidence }
  /** No file was changed. */
  | { kind: 'empty' }
  /** With `lostRace`, it conflicts with a change that has landed since its author last looked. */
  | { kind: 'conflict'; files: string[]; lostRace?: boolean; others?: string[] }
  /** With `advice`, the base fails too, but perhaps only for want of a set-up. */
  | { kind: 'failed'; evidence: string; baseFails: boolean; advice?: string; others?: string[]; hook?: HookName }
  /** It adds something, such as a secret, that its author is to take out. */
  | { kind: 'unfit'; reason: string }
  /** Its reviewer asks for changes. */
  | { kind: 'objected'; review: Review }
  /** Another attempt at its task was chosen. */
  | { kind: 'lost' }
  /**
   * It cannot land, through no fault of its author's. `lasts` tells whether trying again would not help. With
   * `opinion`, its reviewer has given no verdict, or a reviewer or a judge cannot be asked yet.
   */
  | { kind: 'blocked'; reason: string; opinion?: 'missing' | 'postponed'; lasts(): Promise<boolean> };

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

export type Mendable = Verdict & { kind: 'conflict' | 'failed' | 'unfit' | 'objected' };

/** Whether its author could put it right. */
export function isMendable(verdict: Verdict): verdict is Mendable {
  return ['conflict', 'failed', 'unfit', 'objected'].includes(verdict.kind);
}
