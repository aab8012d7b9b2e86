import { lineAt, linesOf } from './lines';
import { nearMisses } from './near-misses';

const LISTED_MATCHES = 10;

/** Replaces the one occurrence of `search`. LF and CRLF match each other, and the replacement takes the file's. */
export function replaceOnce(text: string, search: string, replacement: string, limit: number): string {
  const [haystack, needle] = [withLf(text), withLf(search)];
  if (needle === '') throw new Error('old_str is empty. Use insert to add lines.');
  const found: number[] = [];
  for (let at = haystack.indexOf(needle); at >= 0; at = haystack.indexOf(needle, at + 1)) {
    if (found.push(at) > LISTED_MATCHES) break;
  }
  const [only] = found;
  if (only === undefined) throw new Error(`old_str is not in the file. ${nearMisses(haystack, needle, limit)}`);
  if (found.length > 1) {
    const lines = found.slice(0, LISTED_MATCHES).map((at) => lineAt(haystack, at));
    const listed = [...lines, ...(found.length > LISTED_MATCHES ? ['…'] : [])].join(', ');
    throw new Error(`old_str occurs more than once, at lines ${listed}. Add lines around it to make it unique.`);
  }
  if (withLf(replacement) === needle) throw new Error('new_str is the same as old_str, so nothing would change.');
  const start = advance(text, 0, only);
  const written = withLf(replacement).replaceAll('\n', lineEndNear(text, start));
  return text.slice(0, start) + written + text.slice(advance(text, start, needle.length));
}

/** Adds whole lines after line `after`. A file that had no final line end still has none. */
export function insertLines(text: string, after: number, addition: string): string {
  const count = linesOf(text).length;
  if (after > count) throw new Error(`insert_line is ${after}, but the file has ${count} lines.`);
  let at = 0;
  for (let line = 0; line < after; line++) at = text.indexOf('\n', at) + 1 || text.length;
  const lineEnd = lineEndNear(text, Math.max(0, at - 1));
  const lines = linesOf(addition).join(lineEnd);
  if (at > 0 && text[at - 1] !== '\n') return text + lineEnd + lines;
  return text.slice(0, at) + lines + lineEnd + text.slice(at);
}

function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** The offset `count` characters on, where a CRLF counts as one. */
function advance(text: string, from: number, count: number): number {
  let at = from;
  for (let left = count; left > 0; left--) at += text[at] === '\r' && text[at + 1] === '\n' ? 2 : 1;
  return at;
}

/** A file may mix both kinds, so the line at hand decides. */
function lineEndNear(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  return text[(next >= 0 ? next : text.lastIndexOf('\n')) - 1] === '\r' ? '\r\n' : '\n';
}
