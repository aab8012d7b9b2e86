import * as vscode from 'vscode';
import type { EventView } from '../../agents/overview';
import type { Disposable } from '../../system/disposable';
import { headAndTail, oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { cadenceOf, inert, moment, receiverOf, timeOfDay } from '../wording';
import { overviewView, type Row } from './overview-view';

/** The active EA's, soonest first. */
export function queuedEvents({ overview }: Folder): EventView[] {
  return overview?.events.filter(({ ea }) => ea === overview.activeEa) ?? [];
}

export function eventFacts(event: EventView): string {
  return [timeOfDay(event.due), cadenceOf(event), event.team === undefined && `to ${receiverOf(event)}`]
    .filter(Boolean)
    .join(' · ');
}

function eventRow({ uri, isInBackground }: Folder, event: EventView): Row & { event: string } {
  const folder = uri.toString();
  const { id, payload, sender, due, agent, team } = event;
  const cadence = cadenceOf(event);
  const notes = [
    headAndTail(payload, 600),
    team ?? `From ${sender} to ${receiverOf(event)}`,
    `Next: ${moment(due)}`,
    cadence && `Repeats: ${cadence}`,
    !isInBackground &&
      'If this window is closed at that time, the event fires when you next open the folder. "Cadre: Keep Running in Background" keeps it on time.',
  ];
  const item = {
    id: `${folder} ${id}`,
    label: inert(oneLine(payload, 40)),
    description: eventFacts(event),
    tooltip: notes.filter(Boolean).join('\n'),
    iconPath: new vscode.ThemeIcon(cadence ? 'sync' : 'calendar'),
    contextValue: 'event',
    accessibilityInformation: { label: `${oneLine(payload, 100)}, ${eventFacts(event)}` },
    command:
      team === undefined
        ? { command: 'cadre.openChat', title: 'Open Chat', arguments: [{ folder, agent }] }
        : { command: 'vscode.open', title: 'Open Team', arguments: [vscode.Uri.file(team)] },
  };
  return { folder, event: id, item };
}

export function eventsView(folders: Folders): Disposable {
  return overviewView('cadre.events', folders, {
    rowsOf: (folder) => queuedEvents(folder).map((event) => eventRow(folder, event)),
    stateOf: (folder) => queuedEvents(folder).map((event) => [event.id, eventFacts(event), folder.isInBackground]),
  });
}
