import type { Card } from '../../src/vscode/dashboard/protocol';
import { ASKING, stateOf, type StateLook } from '../shared/wording/agents';

export function lookOf(card: Card): StateLook {
  if (card.asks && !card.killed) return ASKING;
  const look = stateOf(card);
  return look.label === 'Idle' && card.health === 'parked' ? { label: 'Parked', icon: 'circle-large' } : look;
}

export function isKillable({ killed, parent }: Card): boolean {
  return !killed && parent !== undefined;
}
