import type { Overview } from '../../src/agents/overview';
import type { Card, CommandName } from '../../src/vscode/dashboard/protocol';
import { isKillable } from './card-facts';
import { workersOf } from './chain';
import type { Dashboard } from './dashboard-context';
import { focusCards, focusInbox } from './keyboard';
import type { Cards } from './state';

export interface Scene {
  dashboard: Dashboard;
  overview: Overview;
  cards: Cards;
  selected: Card;
  scope: Card;
}

interface Shortcut {
  /** As `KeyboardEvent.key` has it. */
  key: string;
  label: string;
  group: 'Look around' | 'The selected agent' | 'The organisation';
  /** Its word in the help bar, if it is there. */
  hint?: string;
  /** Absent for what the cards handle themselves. */
  run?: (scene: Scene) => void;
}

const general = (name: CommandName) => (scene: Scene) => scene.dashboard.run(name);

const onSelected =
  (name: CommandName, fits: (card: Card) => boolean = () => true) =>
  ({ dashboard, selected }: Scene) => {
    if (fits(selected)) dashboard.run(name, { agent: selected.key });
  };

const stepEa =
  (step: number) =>
  ({ dashboard, overview: { eas, activeEa } }: Scene) => {
    const next = eas.at((eas.findIndex(({ id }) => id === activeEa) + step) % eas.length);
    if (next && next.id !== activeEa) dashboard.run('switchEa', { agent: next.key });
  };

function drillIn({ dashboard, cards, selected }: Scene): void {
  if (workersOf(cards, selected).length > 0) dashboard.set({ scope: selected.key });
}

function back({ dashboard, scope }: Scene): void {
  if (!document.activeElement?.matches('.agent')) focusCards();
  else if (scope.parent !== undefined) dashboard.set({ scope: scope.parent, selected: scope.key });
}

export const SHORTCUTS: Shortcut[] = [
  { group: 'Look around', key: '←↓↑→', label: 'Move among the cards; also hjkl, Home and End', hint: 'move' },
  {
    group: 'Look around',
    key: 'f',
    label: 'Drill in: only this agent and those under it',
    hint: 'drill in',
    run: drillIn,
  },
  { group: 'Look around', key: 'Escape', label: 'Back to the cards, then drill out', hint: 'back', run: back },
  { group: 'Look around', key: 'i', label: 'Go to the inbox; Tab reaches its buttons', hint: 'inbox', run: focusInbox },
  {
    group: 'Look around',
    key: 'm',
    label: 'Mark “Since you left” as read',
    run: ({ dashboard }) => dashboard.act('markRead', {}),
  },
  { group: 'Look around', key: 'a', label: 'Show the action log', run: general('showActionLog') },
  { group: 'Look around', key: 'G', label: 'Show the logs', run: general('showLogs') },
  { group: 'The selected agent', key: 'Enter', label: 'Open its chat, or a terminal agent’s terminal', hint: 'open' },
  { group: 'The selected agent', key: 'c', label: 'Open its chat', run: onSelected('openChat') },
  {
    group: 'The selected agent',
    key: 't',
    label: 'Show its terminal',
    hint: 'terminal',
    run: onSelected('showTerminal'),
  },
  {
    group: 'The selected agent',
    key: 's',
    label: 'Stop its turn',
    hint: 'stop',
    run: onSelected('stopAgent', ({ busy }) => busy),
  },
  {
    group: 'The selected agent',
    key: 'r',
    label: 'Retry or resume',
    run: onSelected('fixAgent', ({ hold }) => hold !== undefined),
  },
  {
    group: 'The selected agent',
    key: 'd',
    label: 'Kill it, after asking',
    hint: 'kill',
    run: onSelected('killAgent', isKillable),
  },
  { group: 'The organisation', key: 'n', label: 'Spawn a worker', hint: 'new worker', run: general('spawnAgent') },
  { group: 'The organisation', key: 'p', label: 'Add a project', hint: 'project', run: general('addProject') },
  { group: 'The organisation', key: 'e', label: 'Schedule an event', hint: 'event', run: general('scheduleEvent') },
  { group: 'The organisation', key: '[', label: 'Switch to the previous EA', run: stepEa(-1) },
  { group: 'The organisation', key: ']', label: 'Switch to the next EA', run: stepEa(1) },
  { group: 'The organisation', key: 'N', label: 'New EA', run: general('newEa') },
  { group: 'The organisation', key: 'D', label: 'Delete this EA, after asking', run: onSelected('deleteEa') },
  { group: 'The organisation', key: 'S', label: 'Open the settings', run: general('openSettings') },
  {
    group: 'Look around',
    key: '?',
    label: 'Show this list',
    run: ({ dashboard }) => dashboard.set({ helpShown: true }),
  },
];

/** Whether a key is the dashboard's, rather than the editor's or a text box's. AltGr types `[` on many layouts. */
export function isPlainKey(event: KeyboardEvent): boolean {
  const chord = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState('AltGraph'));
  return !chord && !event.isComposing && !(event.target instanceof Element && event.target.closest('input, dialog'));
}

export function followShortcut(event: KeyboardEvent, scene: Scene): void {
  const run = SHORTCUTS.find(({ key }) => key === event.key)?.run;
  if (!run || !isPlainKey(event)) return;
  event.preventDefault();
  if (!event.repeat) run(scene);
}
