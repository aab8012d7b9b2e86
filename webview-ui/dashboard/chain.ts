import type { Card } from '../../src/vscode/dashboard/protocol';
import { isEa } from '../shared/wording/agents';
import type { Cards } from './state';

/** From the EA down to the agent itself. */
export function chainOf(cards: Cards, card: Card): Card[] {
  const parent = cards.get(card.parent ?? -1);
  return parent ? [...chainOf(cards, parent), card] : [card];
}

export function workersOf(cards: Cards, { key }: Card): Card[] {
  return [...cards.values()].filter((card) => card.parent === key && !isEa(card));
}

/** The agent and all under it. */
export function teamOf(cards: Cards, head: Card): Card[] {
  return [...cards.values()].filter((card) => chainOf(cards, card).includes(head));
}
