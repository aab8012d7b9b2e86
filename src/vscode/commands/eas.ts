import * as vscode from 'vscode';
import { z } from 'zod';
import type { EaView } from '../../agents/overview';
import { createEa } from '../../ea/operations/eas';
import type { Folder } from '../folder';
import { answered, askLine, consented } from '../questions';
import { count, inert, isEa, spendText } from '../wording';
import { NothingToDo, type Command } from './command';
import { chooseFolder, currentEa } from './targets';

const agentPointer = z.object({ agent: z.number() });

/** The EA of the agent that the argument names, else the user's pick. */
async function chooseEa(folder: Folder, argument: unknown, placeHolder: string): Promise<EaView> {
  const { eas = [], activeEa } = folder.overview ?? {};
  if (eas.length < 2) throw new NothingToDo('This folder has only one EA. "Cadre: New EA" adds another.');
  const pointed = folder.agents.get(agentPointer.safeParse(argument).data?.agent ?? -1)?.ea;
  const items = eas.map((ea) => ({
    label: inert(ea.name),
    description: [ea.id === activeEa && 'active', count(workersOf(folder, ea), 'worker'), spendText(ea.spent)]
      .filter(Boolean)
      .join(' · '),
    detail: inert(ea.description),
    ea,
  }));
  return (
    eas.find(({ id }) => id === pointed) ?? (await answered(vscode.window.showQuickPick(items, { placeHolder }))).ea
  );
}

function workersOf(folder: Folder, { id }: EaView): number {
  return [...folder.agents.values()].filter((agent) => agent.ea === id && !isEa(agent) && !agent.killed).length;
}

export const openDashboard: Command = async (views, argument) =>
  views.dashboard.open(await chooseFolder(views, argument));

export const newEa: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const title = 'New executive assistant';
  const name = await askLine({ title, prompt: 'Its name', placeHolder: 'research' }, (text) =>
    folder.overview?.eas.some((ea) => ea.name === text)
      ? 'An EA has that name.'
      : createEa.input.safeParse({ name: text }).error?.issues[0]?.message,
  );
  const description = await answered(
    vscode.window.showInputBox({ title, prompt: 'What it is for (optional)', ignoreFocusOut: true }),
  );
  const { id } = await folder.client.call('create_ea', { name, description: description.trim() || undefined });
  await folder.client.call('switch_ea', { ea_id: id });
};

export const switchEa: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const { id } = await chooseEa(folder, argument, 'Which EA should be the active one?');
  await folder.client.call('switch_ea', { ea_id: id });
};

export const deleteEa: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const ea = await chooseEa(folder, argument, 'Which EA should be deleted?');
  const workers = workersOf(folder, ea);
  const detail = `It ends for good${workers > 0 ? `, with its ${count(workers, 'worker')}` : ''}. Its projects, events and notes go with it. Changes to files stay.`;
  await consented(() =>
    vscode.window.showWarningMessage(`Delete the EA "${ea.name}"?`, { modal: true, detail }, 'Delete'),
  );
  await folder.client.call('delete_ea', { ea_id: ea.id });
};

export const showPrompt: Command = async (views, argument) =>
  views.documents.show('prompt', await currentEa(views, argument));

export const showActionLog: Command = async (views, argument) =>
  views.documents.show('log', await currentEa(views, argument));

export const editNotes: Command = async (views, argument) =>
  views.documents.show('notes', await currentEa(views, argument));
