import * as vscode from 'vscode';
import { workerName } from '../../ea/operations/context';
import type { Folder } from '../folder';
import { openProjects, projectIn } from '../overview/projects-view';
import { answered, askLine } from '../questions';
import { inert } from '../wording';
import type { Command } from './command';
import { pickBackend } from './pick-backend';
import { chooseFolder } from './targets';

function askName(folder: Folder, title: string): Promise<string> {
  const taken = folder.team.filter(({ killed }) => !killed).map(({ name }) => name);
  return askLine({ title, prompt: 'Its name', placeHolder: 'api-tests' }, (text) =>
    taken.includes(text) ? 'An agent has that name.' : workerName.safeParse(text).error?.issues[0]?.message,
  );
}

/** The project whose row the argument is. Otherwise the user is asked, if there are any. */
async function projectFor(folder: Folder, argument: unknown): Promise<number | undefined> {
  const pointed = projectIn(argument);
  const projects = openProjects(folder).map(({ id, name }) => ({ label: inert(name), id }));
  if (pointed !== undefined || projects.length === 0) return pointed;
  const items = [{ label: 'No project', id: undefined }, ...projects];
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'For which project?' }))).id;
}

export const spawnAgent: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const title = 'Spawn a worker';
  const name = await askName(folder, title);
  const backend = await pickBackend(views, folder, { question: `Which agent is "${name}"?` });
  const task = await askLine({ title, prompt: 'Its task' });
  await folder.client.call('spawn_agent', { name, task, backend, project_id: await projectFor(folder, argument) });
};

export const spawnTerminalAgent: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const title = 'Spawn a terminal agent';
  const name = await askName(folder, title);
  const command = await askLine({ title, prompt: 'The interactive program to start', placeHolder: 'python3' });
  const task = await askLine({ title, prompt: 'What to type into it first' });
  await folder.client.call('spawn_agent', { name, task, command, project_id: await projectFor(folder, argument) });
};
