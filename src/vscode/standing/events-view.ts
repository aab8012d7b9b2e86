import * as vscode from 'vscode';
import type { EventView } from '../../org/standing';
import type { Disposable } from '../../system/disposable';
import { headAndTail, oneLine } from '../../system/excerpt';
import type { Folder, Folders } from '../folders';
import { cadenceOf, inert, moment, receiverOf, timeOfDay } from '../wording';
import { standingView, type Row } from './standing-view';

/** The active EA's, soonest first. */
export function queuedEvents({ standing }: Folder): EventView[] {
  return standing?.events.filter(({ ea }) => ea === standing.activeEa) ?? [];
}

export function eventFacts(event: EventView): string {
  return [timeOfDay(event.due), cadenceOf(event), `to ${receiverOf(event)}`].filter(Boolean).join(' · ');
}

function eventRow(folder: string, event: EventView): Row & { event: string } {
  const { id, payload, sender, due, agent } = event;
  const cadence = cadenceOf(event);
  const notes = [
    headAndTail(payload, 600),
    `From ${sender} to ${receiverOf(event)}`,
    `Next: ${moment(due)}`,
    cadence && `Repeats: ${cadence}`,
  ];
  const item = {
    id: `${folder} ${id}`,
    label: inert(oneLine(payload, 40)),
    description: eventFacts(event),
    tooltip: notes.filter(Boolean).join('\n'),
    iconPath: new vscode.ThemeIcon(cadence ? 'sync' : 'calendar'),
    contextValue: 'event',
    command: { command: 'cadre.openChat', title: 'Open Chat', arguments: [{ folder, agent }] },
  };
  return { folder, event: id, item };
}

export function eventsView(folders: Folders): Disposable {
  return standingView('cadre.events', folders, {
    rowsOf: (folder) => queuedEvents(folder).map((event) => eventRow(folder.uri.toString(), event)),
    stateOf: (folder) => queuedEvents(folder).map((event) => [event.id, eventFacts(event)]),
  });
}
