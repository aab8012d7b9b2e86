import * as vscode from 'vscode';
import type { Backend } from './backends/contract';
import * as library from './index';
import { asBackend, type SimpleBackend } from './library/custom';
import type { Disposable } from './system/disposable';
import { Attention, isInChatOf } from './vscode/attention';
import { Background } from './vscode/background';
import { EditorAbilities } from './vscode/builtin/abilities';
import { ChatPanels } from './vscode/chat/panels';
import { registerCommands } from './vscode/commands/register';
import { DashboardPanels } from './vscode/dashboard/panels';
import { Folders } from './vscode/folders';
import { windowHost } from './vscode/host';
import { offerMcpServer } from './vscode/mcp-provider';
import { registerReview } from './vscode/review/review';
import { EaDocuments } from './vscode/standing/documents';
import { eventsView } from './vscode/standing/events-view';
import { projectsView } from './vscode/standing/projects-view';
import { announceWatchdog } from './vscode/standing/watchdog';
import { registerTeamViews } from './vscode/team/team-views';
import { Terminals } from './vscode/terminals';
import { AgentsTree } from './vscode/tree/agents-tree';

let folders: Folders | undefined;

/** What other extensions get. */
export type CadreApi = typeof library & {
  registerPlugin: EditorAbilities['registerPlugin'];
  /** From then on `name` works wherever a backend is named, in the folders that this window hosts. */
  registerBackend(name: string, backend: Backend | SimpleBackend): Disposable;
};

export function activate({ extensionUri, secrets, subscriptions, workspaceState }: vscode.ExtensionContext): CadreApi {
  const log = vscode.window.createOutputChannel('Cadre', { log: true });
  const abilities = new EditorAbilities(secrets);
  const backends = new Map<string, Backend>();
  const window = {
    installation: extensionUri.fsPath,
    abilities,
    backends: () => backends,
    log: (message: string) => log.error(message),
    info: (message: string) => log.info(message),
  };
  folders = new Folders((uri) => windowHost(uri, window));
  const tree = new AgentsTree(folders);
  const chats = new ChatPanels(extensionUri, folders);
  const terminals = new Terminals(folders, log);
  const teams = registerTeamViews({ extensionUri, folders, chats }, log);
  const dashboard = new DashboardPanels({ extensionUri, folders, chats, workspaceState, log });
  const documents = new EaDocuments(folders);
  const attention = new Attention(
    folders,
    tree.view,
    (need) =>
      dashboard.shows(need) ||
      (need.kind === 'plan' ? teams.runs.isOnScreen(need.run.id) : isInChatOf(chats.active, need)),
  );
  const views = { extensionUri, secrets, folders, tree, chats, teams, terminals, dashboard, documents, log };
  const commands = registerCommands(views);
  subscriptions.push(registerReview(views), projectsView(folders), eventsView(folders), announceWatchdog(folders));
  subscriptions.push(new Background(folders, secrets, log), offerMcpServer(folders));
  subscriptions.push(commands, attention, dashboard, documents, teams, terminals, chats, tree, log);
  return {
    ...library,
    registerPlugin: (plugin) => abilities.registerPlugin(plugin),
    registerBackend(name, backend) {
      if (backends.has(name)) throw new Error(`A backend named "${name}" is already registered with Cadre.`);
      backends.set(name, asBackend(backend));
      return { dispose: () => backends.delete(name) };
    },
  };
}

/** VS Code waits about five seconds for this. The guard process ends whatever is left after that. */
export async function deactivate(): Promise<void> {
  await folders?.close();
}
