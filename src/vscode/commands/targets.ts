import fs from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { z } from 'zod';
import type { AgentView } from '../../agents/view';
import { Refusal } from '../../operations/refusal';
import { cadreHome, PRIVATE_DIR } from '../../store/layout';
import type { Folder } from '../folder';
import { answered } from '../questions';
import { shownAgents } from '../shown-agents';
import { fullTitleOf, inert } from '../wording';
import { NothingToDo, Obstacle, type Views } from './command';

export interface Target {
  folder: Folder;
  agent: AgentView;
  /** How operations address it. */
  name: string;
}

const pointer = z.object({ folder: z.string(), agent: z.number().optional() });

function targetOf(folder: Folder, agent: AgentView): Target {
  return { folder, agent, name: `#${agent.key}` };
}

function openFolders({ folders }: Views): Folder[] {
  if (!vscode.workspace.isTrusted) {
    throw new Obstacle('Cadre runs nothing until you trust this workspace.', {
      'Manage Workspace Trust': 'workbench.trust.manage',
    });
  }
  if (folders.all.length > 0) return folders.all;
  throw new Obstacle('Open a folder first. Cadre works on a folder on disk.', {
    'Open Folder': 'vscode.openFolder',
    'Try the Example': 'cadre.tryExample',
  });
}

/** For commands that concern the machine more than a folder. In a window with no folder, an empty one stands in. */
export async function inAnyFolder<T>(
  views: Views,
  argument: unknown,
  work: (folder: Folder) => Promise<T>,
): Promise<T> {
  if (!vscode.workspace.isTrusted || views.folders.all.length > 0) return work(await chooseFolder(views, argument));
  const empty = path.join(cadreHome(process.env), 'no-folder');
  await fs.mkdir(empty, PRIVATE_DIR);
  return views.folders.visit(vscode.Uri.file(empty), work);
}

export async function chooseFolder(views: Views, argument: unknown): Promise<Folder> {
  const folder = await pickFolder(views, argument);
  await folder.ready();
  return folder;
}

/** As `chooseFolder`, but its controller need not answer. */
export async function pickFolder(views: Views, argument: unknown): Promise<Folder> {
  const all = openFolders(views);
  const named =
    views.folders.get(pointer.safeParse(argument).data?.folder ?? '') ?? (all.length === 1 ? all[0] : undefined);
  const items = all.map((folder) => ({ label: folder.name, description: folder.uri.fsPath, folder }));
  return named ?? (await answered(vscode.window.showQuickPick(items, { placeHolder: 'In which folder?' }))).folder;
}

/** The EA of the agent that the argument names, else the active one. */
export async function currentEa(views: Views, argument: unknown): Promise<Target> {
  return eaIn(await chooseFolder(views, argument), argument);
}

export function eaIn(folder: Folder, argument?: unknown): Target {
  const ea = folder.ea(folder.agents.get(pointer.safeParse(argument).data?.agent ?? -1)?.ea);
  if (!ea) throw new Refusal(`Cadre has not opened ${folder.name}.`);
  return targetOf(folder, ea);
}

/** As `eaIn`, but the agent of a thread stands for itself. */
export function eaOrThreadIn(folder: Folder, argument: unknown): Target {
  const pointed = folder.agents.get(pointer.safeParse(argument).data?.agent ?? -1);
  return pointed?.ownThread === undefined ? eaIn(folder, argument) : targetOf(folder, pointed);
}

/** The agent that the argument names, else the one selected in the tree, else the active EA. */
export async function currentAgent(views: Views, argument: unknown): Promise<Target> {
  const pointed = pointer.safeParse(argument).data ?? pointer.safeParse(views.tree.view.selection[0]).data;
  const folder = await chooseFolder(views, pointed);
  const agent = folder.agents.get(pointed?.agent ?? -1) ?? folder.ea();
  if (!agent) throw new Refusal(`Cadre has not opened ${folder.name}.`);
  return targetOf(folder, agent);
}

/** The agent that the argument names, else the user's pick among those that fit. */
export async function chooseAgent(
  views: Views,
  argument: unknown,
  { fits, question, none }: { fits: (agent: AgentView) => boolean; question: string; none: string },
): Promise<Target> {
  const pointed = pointer.safeParse(argument).data;
  const pointedFolder = views.folders.get(pointed?.folder ?? '');
  if (pointedFolder && pointed?.agent !== undefined) {
    const agent = pointedFolder.agents.get(pointed.agent);
    if (!agent) throw new Refusal('That agent is gone.');
    return targetOf(pointedFolder, agent);
  }
  const all = openFolders(views);
  const items = all.flatMap((folder) =>
    shownAgents(folder)
      .filter(fits)
      .map((agent) => ({
        label: inert(fullTitleOf(folder.agents, agent)),
        description: [agent.backendLabel, all.length > 1 && folder.name].filter(Boolean).join(' · '),
        target: targetOf(folder, agent),
      })),
  );
  if (items.length === 0) throw new NothingToDo(none);
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: question }))).target;
}
