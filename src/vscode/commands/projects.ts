import * as vscode from 'vscode';
import type { Folder } from '../folder';
import { openProjects, projectIn } from '../overview/projects-view';
import { answered, askLine } from '../questions';
import { inert, projectProgress } from '../wording';
import { NothingToDo, type Command } from './command';
import { chooseFolder } from './targets';

async function pickProject(folder: Folder): Promise<number> {
  const items = openProjects(folder).map((project) => ({
    label: inert(project.name),
    description: projectProgress(project),
    id: project.id,
  }));
  if (items.length === 0) throw new NothingToDo('The active EA has no open project.');
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Which project is complete?' }))).id;
}

export const addProject: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const name = await askLine({ title: 'Add a project', prompt: 'Its name', placeHolder: 'Ship the new parser' });
  await folder.client.call('add_project', { name });
};

export const completeProject: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const project_id = projectIn(argument) ?? (await pickProject(folder));
  await folder.client.call('complete_project', { project_id });
};
