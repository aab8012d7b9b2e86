import path from 'node:path';
import * as vscode from 'vscode';
import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import { eventFacts, queuedEvents } from '../overview/events-view';
import { TIMINGS, type When } from '../overview/timings';
import { answered, askLine } from '../questions';
import { chooseOrder } from '../team/choices';
import { inert, titleOf } from '../wording';
import { NothingToDo, type Command } from './command';
import { chooseFolder } from './targets';

const pointer = z.object({ agent: z.number().optional(), event: z.string().optional() });

async function pickReceiver(folder: Folder): Promise<number> {
  const items = folder.team
    .filter(({ killed }) => !killed)
    .map((agent) => ({ label: inert(titleOf(agent)), description: agent.backendLabel, key: agent.key }));
  const only = items.length === 1 ? items[0] : undefined;
  return (only ?? (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Who gets the event?' })))).key;
}

async function pickEvent(folder: Folder): Promise<string> {
  const items = queuedEvents(folder).map((event) => ({
    label: inert(oneLine(event.payload, 100)),
    description: eventFacts(event),
    id: event.id,
  }));
  if (items.length === 0) throw new NothingToDo('The active EA has no scheduled event.');
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Which event should be cancelled?' }))).id;
}

async function askWhen(title: string): Promise<When> {
  const items = TIMINGS.map((timing) => ({ label: timing.label, description: timing.example, timing }));
  const { timing } = await answered(vscode.window.showQuickPick(items, { title, placeHolder: 'When?' }));
  const text = await askLine({ title, prompt: timing.prompt, placeHolder: timing.example }, (typed) =>
    timing.parse(typed, new Date()) ? undefined : `${timing.prompt}, such as ${timing.example}`,
  );
  const when = timing.parse(text, new Date());
  if (!when) throw new Refusal(`${text} has passed in the meantime.`);
  return when;
}

/** The new row is the confirmation. */
function showEvents(): Thenable<unknown> {
  return vscode.commands.executeCommand('cadre.events.focus', { preserveFocus: true });
}

export const scheduleEvent: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const key = pointer.safeParse(argument).data?.agent ?? (await pickReceiver(folder));
  const receiver = folder.agents.get(key);
  if (!receiver) throw new Refusal('That agent is gone.');
  const title = `Schedule an event for ${titleOf(receiver)}`;
  const payload = await askLine({ title, prompt: 'What it is told', placeHolder: 'Check the build' });
  await folder.client.call('schedule_event', { receiver: `#${key}`, payload, ...(await askWhen(title)) });
  await showEvents();
};

export const scheduleRun: Command = async (views, argument) => {
  const { folder, file, goal } = await chooseOrder(
    views,
    argument,
    "The team's goal. The plan runs without your approval",
  );
  const when = await askWhen(`Schedule a run of ${path.basename(file)}`);
  await folder.client.call('schedule_run', { file, goal, ...when });
  await showEvents();
  if (folder.isInBackground) return;
  const caveat = 'The run is scheduled. It starts on time only while this window is open.';
  await answered(vscode.window.showInformationMessage(caveat, 'Keep Running in Background'));
  await vscode.commands.executeCommand('cadre.keepRunning', { folder: folder.uri.toString() });
};

export const cancelEvent: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const event_id = pointer.safeParse(argument).data?.event ?? (await pickEvent(folder));
  await folder.client.call('cancel_event', { event_id });
};
