import type * as vscode from 'vscode';
import { Refusal } from '../../operations/refusal';
import type { ChatPanels } from '../chat/panels';
import type { DashboardPanels } from '../dashboard/panels';
import type { Folders } from '../folders';
import type { EaDocuments } from '../overview/documents';
import type { Details } from '../review/details';
import type { Reading } from '../review/reading';
import type { TeamViews } from '../team/team-views';
import type { Terminals } from '../terminals';
import type { AgentsTree } from '../tree/agents-tree';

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
  details: Details;
  reading: Reading;
  log: vscode.LogOutputChannel;
}

/** `argument` is a tree row or `{folder, agent}`; from the palette there is none. A list adds all that is `selected` in it. */
export type Command = (views: Views, argument: unknown, selected?: unknown) => Promise<unknown>;

/** A refusal that comes with buttons to fix it. `ways` maps each button's label to its command. */
export class Obstacle extends Refusal {
  constructor(
    message: string,
    readonly ways: Record<string, string>,
  ) {
    super(message);
  }
}

/** The command has nothing to act on. This is shown as information, and not as an error. */
export class NothingToDo extends Refusal {}
