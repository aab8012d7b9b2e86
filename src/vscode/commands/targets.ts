import * as vscode from 'vscode';
import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import type { AgentView } from '../../org/view';
import type { ChatPanels } from '../chat/panels';
import type { DashboardPanels } from '../dashboard/panels';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import type { EaDocuments } from '../standing/documents';
import type { TeamViews } from '../team/team-views';
import type { Terminals } from '../terminals';
import type { AgentsTree } from '../tree/agents-tree';
import { fullTitleOf, inert } from '../wording';

export interface Views {
  extensionUri: vscode.Uri;
  secrets: vscode.SecretStorage;
  folders: Folders;
  tree: AgentsTree;
  chats: ChatPanels;
  teams: TeamViews;
  terminals: Terminals;
  dashboard: DashboardPanels;
  documents: EaDocuments;
  log: vscode.LogOutputChannel;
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
  const folder = await chooseFolder(views, argument);
  const ea = folder.ea(folder.agents.get(pointer.safeParse(argument).data?.agent ?? -1)?.ea);
  if (!ea) throw new Refusal(`Cadre has not opened ${folder.name}.`);
  return targetOf(folder, ea);
}

/** Asks for one line, which may not be empty. `complaint` says what else is wrong with it. */
export async function askLine(
  box: Pick<vscode.InputBoxOptions, 'title' | 'prompt' | 'placeHolder'>,
  complaint: (text: string) => string | undefined = () => undefined,
): Promise<string> {
  const validateInput = (text: string) => (text.trim() === '' ? 'This cannot be empty.' : complaint(text.trim()));
  return (await answered(vscode.window.showInputBox({ ...box, ignoreFocusOut: true, validateInput }))).trim();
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
    [...folder.agents.values()].filter(fits).map((agent) => ({
      label: inert(fullTitleOf(folder.agents, agent)),
      description: [agent.backendLabel, all.length > 1 && folder.name].filter(Boolean).join(' · '),
      target: targetOf(folder, agent),
    })),
  );
  if (items.length === 0) throw new Refusal(none);
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: question }))).target;
}
