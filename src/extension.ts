import * as vscode from 'vscode';
import { Attention, isInChatOf } from './vscode/attention';
import { ChatPanels } from './vscode/chat/panels';
import { registerCommands } from './vscode/commands/register';
import { Folders } from './vscode/folders';
import { windowHost } from './vscode/host';
import { Terminals } from './vscode/terminals';
import { AgentsTree } from './vscode/tree/agents-tree';

let folders: Folders | undefined;

export function activate({ extensionUri, subscriptions }: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Cadre', { log: true });
  folders = new Folders((uri) => windowHost(uri, extensionUri.fsPath, log));
  const tree = new AgentsTree(folders);
  const chats = new ChatPanels(extensionUri, folders);
  const terminals = new Terminals(folders, log);
  const attention = new Attention(folders, tree.view, (need) => isInChatOf(chats.active, need));
  const commands = registerCommands({ extensionUri, folders, tree, chats, terminals });
  subscriptions.push(commands, attention, terminals, chats, tree, log);
}

/** VS Code waits about five seconds for this. The guard process ends whatever is left after that. */
export async function deactivate(): Promise<void> {
  await folders?.close();
}
