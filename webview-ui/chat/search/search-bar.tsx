import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { Matches } from '../../../src/chat/transcript-search';
import { IconButton } from '../../shared/icon';
import { useChat } from '../chat-context';
import { setPage } from '../state';
import { reveal } from './reveal';

/** A search reads the whole transcript, so one waits for a pause in typing. */
const SEARCH_DELAY_MS = 250;

interface Result extends Matches {
  query: string;
  /** Which of the matches is shown. */
  index: number;
}

function summaryOf(query: string, result: Result | undefined): string {
  if (query === '') return '';
  if (result?.query !== query) return 'Searching…';
  const { matches, more, index } = result;
  return matches.length === 0 ? 'No results' : `${index + 1} of ${matches.length.toLocaleString()}${more ? '+' : ''}`;
}

/** Steps through the entries that hold a text, from the newest. `requests` counts the times that it was asked for. */
export function SearchBar({ requests }: { requests: number }): ReactNode {
  const chat = useChat();
  const input = useRef<HTMLInputElement>(null);
  const [query, setQuery] = useState('');
  const [result, setResult] = useState<Result>();
  const current = result?.query === query ? result : undefined;

  useEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, [requests]);

  useEffect(() => {
    if (query === '') return undefined;
    return chat.askAfter(SEARCH_DELAY_MS, 'search', { query }, (found) =>
      setResult({ query, index: 0, matches: [], more: false, ...found }),
    );
  }, [chat, query]);

  useEffect(() => {
    const n = current?.matches[current.index];
    if (!current || n === undefined) return undefined;
    const leaving = new AbortController();
    void reveal(chat, { n, query: current.query }, leaving.signal);
    return () => {
      leaving.abort();
      setPage({ found: undefined });
    };
  }, [chat, current]);

  const count = current?.matches.length ?? 0;
  const step = (by: number) => {
    if (current && count > 0) setResult({ ...current, index: (current.index + by + count) % count });
  };
  const close = () => setPage({ searches: 0, focusWanted: true });
  const onKeyDown = ({ key, shiftKey, target, nativeEvent }: KeyboardEvent) => {
    if (nativeEvent.isComposing) return;
    if (key === 'Escape') close();
    else if (key === 'Enter' && target === input.current) step(shiftKey ? -1 : 1);
  };
  return (
    <div className="search" role="search" onKeyDown={onKeyDown}>
      <input
        ref={input}
        type="search"
        aria-label="Search the chat"
        placeholder="Search the whole chat"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
      />
      <span className="dim small" role="status">
        {summaryOf(query, result)}
      </span>
      <IconButton icon="arrow-up" label="Older Match (Enter)" disabled={count === 0} onClick={() => step(1)} />
      <IconButton icon="arrow-down" label="Newer Match (Shift+Enter)" disabled={count === 0} onClick={() => step(-1)} />
      <IconButton icon="close" label="Close Search (Escape)" onClick={close} />
    </div>
  );
}
