import type { Card } from '../../src/vscode/dashboard/protocol';

/** From the most in need of attention to the least. An agent is in the first that fits. */
const RANKS: ((card: Card) => boolean)[] = [
  ({ asks }) => asks,
  ({ needsYou, health }) => needsYou && health === 'error',
  ({ needsYou }) => needsYou,
  ({ health }) => health === 'limited',
  ({ busy, quietSince }) => busy && quietSince !== undefined,
  ({ busy }) => busy,
  ({ delegating }) => delegating,
  ({ health }) => health === 'queued',
  ({ health }) => health === 'idle',
  () => true,
];

function rankOf(card: Card): number {
  return card.killed ? RANKS.length : RANKS.findIndex((fits) => fits(card));
}

/** The keys of `cards` by need of attention, except that `pinned` keeps the place that it has in `shown`. */
export function ranked(cards: Card[], shown: number[] = [], pinned?: number): number[] {
  const keys = cards.toSorted((a, b) => rankOf(a) - rankOf(b) || a.key - b.key).map(({ key }) => key);
  if (pinned === undefined || !shown.includes(pinned) || !keys.includes(pinned)) return keys;
  return keys.filter((key) => key !== pinned).toSpliced(shown.indexOf(pinned), 0, pinned);
}

/** The cards in the order of `keys`. Those that came since go last, so that none is pushed along. */
export function inOrder(cards: Card[], keys: number[]): Card[] {
  const places = new Map(keys.map((key, place) => [key, place]));
  return cards.toSorted((a, b) => (places.get(a.key) ?? keys.length) - (places.get(b.key) ?? keys.length));
}
