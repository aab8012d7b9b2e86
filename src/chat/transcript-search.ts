import { setImmediate } from 'node:timers/promises';
import stripAnsi from 'strip-ansi';
import type { Transcript } from '../store/transcript';
import type { Entry } from './entry';

/** A long chat takes a second to read, and other agents stream meanwhile. */
const SLICE_MS = 8;

/** Hands over a chat's entries from the newest, until `visit` returns false. */
export async function readWhole(
  transcript: Transcript<Entry>,
  signal: AbortSignal,
  visit: (n: number, entry: Entry) => boolean,
): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const { n, entry } of transcript.newestFirst()) {
    if (!visit(n, entry)) return;
    if (performance.now() < sliceEnd) continue;
    await setImmediate(undefined, { signal });
    sliceEnd = performance.now() + SLICE_MS;
  }
}

/** What a person can read in an entry, once it is unfolded. */
function wordsOf(entry: Entry): string[] {
  switch (entry.kind) {
    case 'mail':
      return [entry.text, ...entry.attachments.map(({ path }) => path)];
    case 'tool':
      return [
        entry.title,
        entry.input,
        stripAnsi(entry.text),
        ...entry.locations.map(({ path }) => path),
        ...entry.diffs.flatMap(({ path, oldText = '', newText }) => [path, oldText, newText]),
      ];
    case 'plan':
      return entry.steps.map(({ content }) => content);
    case 'decision':
      return [entry.title, entry.text];
    default:
      return [entry.text];
  }
}

export interface Matches {
  /** The numbers of the entries, newest first. */
  matches: number[];
  /** Older entries match too. */
  more: boolean;
}

/** The entries that hold `query`, in any case. */
export async function search(
  transcript: Transcript<Entry>,
  { query, limit }: { query: string; limit: number },
  signal: AbortSignal,
): Promise<Matches> {
  const wanted = query.toLowerCase();
  const found: number[] = [];
  await readWhole(transcript, signal, (n, entry) => {
    if (wordsOf(entry).some((words) => words.toLowerCase().includes(wanted))) found.push(n);
    return found.length <= limit;
  });
  return { matches: found.slice(0, limit), more: found.length > limit };
}
