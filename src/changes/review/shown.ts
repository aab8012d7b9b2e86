import type { ChangedPath } from '../diff';

/** An editor shows nothing useful of a larger file. */
export const LARGEST_SHOWN = 10_000_000;

/** A file of a diff, as people are given it. */
export interface ShownFile {
  path: string;
  /** Its path before it was renamed. */
  from?: string;
  /** Blob ids, for read_blob. */
  old?: string;
  new?: string;
  /** Its new side is an ordinary file, and neither a link nor a submodule. */
  isEditable: boolean;
}

export function shownFile({ path, from, old, new: now }: ChangedPath): ShownFile {
  return { path, from, old: old?.object, new: now?.object, isEditable: now?.mode.startsWith('100') ?? false };
}
