/** What came of offering a change. `verified` is false where there is no `verify`. */
export type Verdict =
  | { kind: 'landed'; commit: string; verified: boolean }
  /** It waits for the user's review. `reason` is what they should read first. */
  | { kind: 'pending'; verified: boolean; reason?: string }
  /** No file was changed. */
  | { kind: 'empty' }
  /** With `lostRace`, it conflicts with a change that has landed since its author last looked. */
  | { kind: 'conflict'; files: string[]; lostRace?: boolean }
  /** With `advice`, the base fails too, but perhaps only for want of a set-up. */
  | { kind: 'failed'; evidence: string; baseFails: boolean; advice?: string }
  /** It adds something, such as a secret, that its author is to take out. */
  | { kind: 'unfit'; reason: string }
  /** Through no fault of its author's. `lasts` tells whether trying again would be in vain. */
  | { kind: 'blocked'; reason: string; lasts(): Promise<boolean> };

export type Mendable = Verdict & { kind: 'conflict' | 'failed' | 'unfit' };

/** Whether its author could put it right. */
export function isMendable(verdict: Verdict): verdict is Mendable {
  return verdict.kind === 'conflict' || verdict.kind === 'failed' || verdict.kind === 'unfit';
}
