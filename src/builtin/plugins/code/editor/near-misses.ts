import { headAndTail } from '../../../../system/excerpt';
import { linesOf, numbered } from './lines';

const CANDIDATES = 30;
const SHOWN = 3;
const ALIKE = 0.6;

/** Shows the passages that are most like `search`, so that the model can copy the right one. */
export function nearMisses(text: string, search: string, limit: number): string {
  const [lines, wanted] = [linesOf(text), linesOf(search)];
  // Comparing every window would be quadratic, so the longest line picks the few that are compared whole.
  const longest = wanted.reduce((best, line) => (line.trim().length > best.trim().length ? line : best), '');
  const [likeLongest, likeSearch, shift] = [likeness(longest), likeness(search), wanted.indexOf(longest)];
  const passage = (start: number): string[] => lines.slice(start, start + wanted.length);
  const candidates = lines
    .map((line, index) => ({ start: Math.max(0, index - shift), score: likeLongest(line) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, CANDIDATES)
    .map(({ start }) => ({ start, score: likeSearch(passage(start).join('\n')) }))
    .filter(({ score }) => score >= ALIKE)
    .sort((a, b) => b.score - a.score);

  const starts: number[] = [];
  for (const { start } of candidates) {
    if (starts.length < SHOWN && starts.every((other) => Math.abs(other - start) >= wanted.length)) starts.push(start);
  }
  const [best] = starts;
  if (best === undefined) return 'Nothing in it is similar. View the file again.';
  const blanksOnly = squeezed(passage(best).join('')).includes(squeezed(search));
  const shown = starts.map((start) => numbered(passage(start), start + 1)).join('\n\n');
  return `${blanksOnly ? 'The first of these differs only in whitespace' : 'These come closest'}:\n${headAndTail(shown, limit)}`;
}

/** From 0 to 1: mostly how many of the model's pairs of characters a text has, and a little how few others. */
function likeness(model: string): (text: string) => number {
  const wanted = pairsOf(model);
  return (text) => {
    const pairs = pairsOf(text);
    let shared = 0;
    for (const pair of pairs) if (wanted.has(pair)) shared++;
    return shared && (0.7 * shared) / wanted.size + (0.3 * shared) / pairs.size;
  };
}

function pairsOf(text: string): Set<number> {
  const dense = squeezed(text);
  const pairs = new Set<number>();
  for (let at = 1; at < dense.length; at++) pairs.add((dense.charCodeAt(at - 1) << 16) | dense.charCodeAt(at));
  return pairs;
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, '');
}
