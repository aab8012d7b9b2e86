import type { Entry } from '../../src/chat/entry';
import type { TranscriptPage } from '../../src/store/transcript-record';
import type { History } from '../shared/history';

/** How many entries `readEarlier` gives. */
export const EXCERPT_PAGE = 100;

/** A stretch from the middle of a transcript. The entries from `later` on are not in it. */
export interface Excerpt extends History {
  later: number;
}

/** Adds the page that ends before `later` to the excerpt. Once that reaches the live end, the two become one. */
export function withLater<State extends { history?: History; excerpt?: Excerpt }>(
  state: State,
  later: number,
  page: TranscriptPage<Entry>,
): State {
  const { history, excerpt } = state;
  if (!history || !excerpt) return state;
  const liveFrom = history.earlier ?? 0;
  const rows = [...excerpt.rows, ...page.entries.filter(({ n }) => n >= excerpt.later && n < liveFrom)];
  if (later < liveFrom) return { ...state, excerpt: { ...excerpt, rows, later } };
  const { earlier, prepended } = excerpt;
  return { ...state, excerpt: undefined, history: { rows: [...rows, ...history.rows], earlier, prepended } };
}
