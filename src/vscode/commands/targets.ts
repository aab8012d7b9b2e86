import * as vscode from 'vscode';
import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import { EA_KEY } from '../../org/state';
import type { AgentView } from '../../org/view';
import type { ChatPanels } from '../chat/panels';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import type { TeamViews } from '../team/team-views';
import type { Terminals } from '../terminals';
import type { AgentsTree } from '../tree/agents-tree';
import { titleOf } from '../wording';

export interface Views {
  extensionUri: vscode.Uri;
  secrets: vscode.SecretStorage;
  folders: Folders;
  tree: AgentsTree;
  chats: ChatPanels;
  teams: TeamViews;
  terminals: Terminals;
}

export interface Target {
  folder: Folder;
  agent: AgentView;
  /** How operations address it. */
  name: string;
}

/** `argument` is a tree row or `{folder, agent}`; from the palette there is none. */
export type Command = (views: Views, argument: unknown) => Promise<unknown>;

const pointer = z.object({ folder: z.string(), agent: z.number().optional() });

/** The user dismissed a question, which ends the command without a message. */
export class Dismissed extends Error {}

export async function answered<T>(question: Thenable<T | undefined>): Promise<T> {
  const answer = await question;
  if (answer === undefined) throw new Dismissed();
  return answer;
}

export function targetOf(folder: Folder, agent: AgentView): Target {
  return { folder, agent, name: `#${agent.key}` };
}

function openFolders({ folders }: Views): Folder[] {
  if (!vscode.workspace.isTrusted) throw new Refusal('Cadre runs nothing until you trust this workspace.');
  if (folders.all.length === 0) throw new Refusal('Open a folder first. Cadre works on a folder on disk.');
  return folders.all;
}

export async function chooseFolder(views: Views, argument: unknown): Promise<Folder> {
  const all = openFolders(views);
  const named =
    views.folders.get(pointer.safeParse(argument).data?.folder ?? '') ?? (all.length === 1 ? all[0] : undefined);
  const items = all.map((folder) => ({ label: folder.name, description: folder.uri.fsPath, folder }));
  const folder =
    named ?? (await answered(vscode.window.showQuickPick(items, { placeHolder: 'In which folder?' }))).folder;
  await folder.ready();
  return folder;
}

/** The agent that the argument names, else the one selected in the tree, else the EA. */
export async function currentAgent(views: Views, argument: unknown): Promise<Target> {
  const pointed = pointer.safeParse(argument).data ?? pointer.safeParse(views.tree.view.selection[0]).data;
  const folder = await chooseFolder(views, pointed);
  const agent = folder.agents.get(pointed?.agent ?? EA_KEY) ?? folder.agents.get(EA_KEY);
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
    [...folder.agents.values()].filter(fits).map((agent) => ({
      label: titleOf(agent),
      description: [agent.backendLabel, all.length > 1 && folder.name].filter(Boolean).join(' · '),
      target: targetOf(folder, agent),
    })),
  );
  if (items.length === 0) throw new Refusal(none);
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: question }))).target;
}
