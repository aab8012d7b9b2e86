import type { Entry } from '../../../src/chat/entry';
import type { Chat } from '../chat-context';
import { EXCERPT_PAGE, withLater } from '../excerpt';
import { page, setPage, type Found } from '../state';

/** The parts of an entry that can be folded, by what follows the entry's number in their ids. */
function foldsOf(entry: Entry | undefined): string[] {
  return entry?.kind === 'tool'
    ? ['', ' output', ' details', ...entry.diffs.map((_, index) => ` diff ${index}`)]
    : [''];
}

/** Opens the list at an entry, unfolded. If that is not loaded, only the entries around it are read. */
export async function reveal(chat: Chat, found: Found, signal: AbortSignal): Promise<void> {
  const { history, excerpt } = page.get();
  const holds = (rows: { n: number }[] = []) => rows.some(({ n }) => n === found.n);
  if (holds(history?.rows)) setPage({ excerpt: undefined });
  else if (!holds(excerpt?.rows)) {
    const later = found.n + EXCERPT_PAGE / 2;
    const answer = await chat.ask('readEarlier', { before: later });
    if (!answer || signal.aborted) return;
    const nothing = { rows: [], earlier: answer.result.earlier, prepended: 0, later: 0 };
    page.update((state) => withLater({ ...state, excerpt: nothing }, later, answer.result));
  }
  const state = page.get();
  const entry = (state.excerpt ?? state.history)?.rows.find(({ n }) => n === found.n)?.entry;
  for (const fold of foldsOf(entry)) chat.folds.set(`${found.n}${fold}`, true);
  setPage({ found, opensAt: found.n, openings: state.openings + 1 });
}
