/** What came of offering a change. `verified` is false where there is no `verify`. */
export type Verdict =
  | { kind: 'landed'; commit: string; verified: boolean }
  /** It waits for the user's review. */
  | { kind: 'pending'; verified: boolean }
  /** No file was changed. */
  | { kind: 'empty' }
  | { kind: 'conflict'; files: string[] }
  | { kind: 'failed'; evidence: string; baseFails: boolean }
  /** Through no fault of its author's. `lasts` tells whether trying again would be in vain. */
  | { kind: 'blocked'; reason: string; lasts(): Promise<boolean> };

/** Whether its author could put it right. */
export function isMendable(verdict: Verdict): verdict is Verdict & { kind: 'conflict' | 'failed' } {
  return verdict.kind === 'conflict' || verdict.kind === 'failed';
}
