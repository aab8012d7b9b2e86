import type { Card } from '../../src/vscode/dashboard/protocol';
import { ASKING, isEa, stateOf, type StateLook } from '../shared/wording/agents';

export function lookOf(card: Card): StateLook {
  if (card.asks && !card.killed) return ASKING;
  const look = stateOf(card);
  return look.label === 'Idle' && card.health === 'parked' ? { label: 'Parked', icon: 'circle-large' } : look;
}

export function isKillable(card: Card): boolean {
  return !card.killed && !isEa(card);
}
