import path from 'node:path';
import type { Disk } from '../../../../system/disk';
import { messageOf } from '../../../../system/errors';
import { linesOf, numbered } from './lines';

const CLIPPED = '<response clipped>';
const LINE_LENGTH = 2000;
/** The number, a tab and a line end. */
const LINE_OVERHEAD = 8;

/** Numbered lines, cut at a line once they reach `limit` characters. */
export function viewLines(text: string, range: number[] | undefined, limit: number): string {
  const lines = linesOf(text);
  if (lines.length === 0) return 'The file is empty.';
  const [first = 1, asked = -1] = range ?? [];
  const last = asked === -1 ? lines.length : Math.min(asked, lines.length);
  if (first < 1 || first > last) {
    throw new Error(`view_range [${first}, ${asked}] is not within the file's lines, 1 to ${lines.length}.`);
  }
  // Asking for one line is the way to see more of a long one.
  const width = first === last ? limit : Math.min(limit, LINE_LENGTH);
  const shown: string[] = [];
  let length = 0;
  for (const line of lines.slice(first - 1, last)) {
    const part = line.length > width ? Buffer.from(line.slice(0, width)).toString() + CLIPPED : line;
    length += part.length + LINE_OVERHEAD;
    if (length > limit && shown.length > 0) break;
    shown.push(part);
  }
  const next = first + shown.length;
  const rest = `\n${CLIPPED} The file has ${lines.length} lines. Go on with view_range [${next}, ${asked}].`;
  return numbered(shown, first) + (next <= last ? rest : '');
}

/** Two levels, without hidden entries. Links are not followed, since permission was given for this folder only. */
export async function viewDirectory(folder: string, limit: number, disk: Disk): Promise<string> {
  const top = await entriesOf(folder, disk);
  // The top level comes first, so that one huge folder cannot push its siblings out.
  let room = limit - top.join('\n').length;
  const lines: string[] = [];
  for (const name of top) {
    lines.push(name);
    if (!name.endsWith('/')) continue;
    const inner = await entriesOf(path.join(folder, name), disk).catch((error: unknown) => [`(${messageOf(error)})`]);
    const listing = inner.map((entry) => `  ${entry}`).join('\n');
    const fits = listing.length <= room / 2;
    if (fits) room -= listing.length;
    if (listing) lines.push(fits ? listing : `  ${CLIPPED} ${inner.length} entries`);
  }
  const text = lines.join('\n');
  return `${folder}, without hidden entries:\n${text.length > limit ? `${text.slice(0, limit)}\n${CLIPPED}` : text}`;
}

async function entriesOf(folder: string, disk: Disk): Promise<string[]> {
  return (await disk.list(folder)).filter((name) => !name.startsWith('.')).sort();
}
