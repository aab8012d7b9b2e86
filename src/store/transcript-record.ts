/** One line of a transcript file, and one delta for a view. `n` is the entry's place in the chat, from 0. */
export type TranscriptRecord<E> =
  | { n: number; add: E }
  | { n: number; set: Partial<E> }
  /** More of the entry's `text`. */
  | { n: number; append: string };

/** Entries in order. An entry lost to damage leaves a gap in `n`. */
export interface TranscriptPage<E> {
  entries: { n: number; entry: E }[];
  /** Pass this as `before` to read the page before. Absent on the first page. */
  earlier?: number;
}
