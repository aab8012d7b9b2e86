import { createRequire } from 'node:module';
import * as vscode from 'vscode';
import type * as api from './api';
import type { Backend } from './backends/contract';
import type { AgentPlugin } from './builtin/plugin';
import { onFirstUse } from './system/first-use';
import { Attention } from './vscode/attention';
import { Background } from './vscode/background';
import { EditorAbilities } from './vscode/builtin/abilities';
import { WindowSecrets } from './vscode/builtin/secrets';
import { ChatPanels } from './vscode/chat/panels';
import { registerCommands } from './vscode/commands/register';
import { DashboardPanels } from './vscode/dashboard/panels';
import { guideFirstRun } from './vscode/first-run/walkthrough';
import { Folders } from './vscode/folders';
import { secretIn } from './vscode/github-account';
import { announceGoals } from './vscode/goal-notices';
import { goalsView } from './vscode/goals/goals-view';
import { windowHost } from './vscode/host';
import { offerMcpServer } from './vscode/mcp-provider';
import { isOnScreen } from './vscode/on-screen';
import { EaDocuments } from './vscode/overview/documents';
import { eventsView } from './vscode/overview/events-view';
import { projectsView } from './vscode/overview/projects-view';
import { announceWatchdog } from './vscode/overview/watchdog';
import { Details } from './vscode/review/details';
import { Reading } from './vscode/review/reading';
import { registerReview } from './vscode/review/review';
import { offerSetUp } from './vscode/set-up/offer';
import { trustExtraAuthorities } from './vscode/settings';
import { registerTeamViews } from './vscode/team/team-views';
import { Terminals } from './vscode/terminals';
import { AgentsTree } from './vscode/tree/agents-tree';

let folders: Folders | undefined;

export type { CadreApi } from './api';

export function activate(context: vscode.ExtensionContext): api.CadreApi {
  const { extension, extensionUri, globalStorageUri, secrets, subscriptions, workspaceState } = context;
  const log = vscode.window.createOutputChannel('Cadre', { log: true });
  trustExtraAuthorities();
  const plugins = new Map<string, () => AgentPlugin>();
  const backends = new Map<string, Backend>();
  const windowSecrets = new WindowSecrets({ get: (name) => secretIn(secrets, name) });
  const window = {
    installation: extensionUri.fsPath,
    abilities: new EditorAbilities(windowSecrets, plugins),
    backends: () => backends,
    log: (message: string) => log.error(message),
    info: (message: string) => log.info(message),
  };
  folders = new Folders((uri) => windowHost(uri, window, windowSecrets));
  const tree = new AgentsTree(folders);
  const chats = new ChatPanels(extensionUri, folders);
  const terminals = new Terminals(folders, log);
  const teams = registerTeamViews({ extensionUri, folders, chats }, globalStorageUri, log);
  const dashboard = new DashboardPanels({ extensionUri, folders, chats, workspaceState, log });
  const documents = new EaDocuments(folders);
  const views = {
    details: new Details(),
    reading: new Reading(workspaceState),
    extensionUri,
    secrets,
    folders,
    tree,
    chats,
    teams,
    terminals,
    dashboard,
    documents,
    log,
  };
  const attention = new Attention(folders, tree.view, (need) => isOnScreen(need, views));
  const commands = registerCommands(extension, views);
  subscriptions.push(registerReview(views), projectsView(folders), eventsView(folders), announceWatchdog(folders));
  subscriptions.push(new Background(folders, secrets, log), offerMcpServer(folders), guideFirstRun(folders, log));
  subscriptions.push(goalsView(folders), offerSetUp(folders, log));
  subscriptions.push(announceGoals(folders, workspaceState, (need) => isOnScreen(need, views)));
  subscriptions.push(commands, attention, dashboard, documents, teams, terminals, chats, tree, log);
  // Its members cannot wait for an `import()`, and most windows have no extension that uses them.
  return onFirstUse(() => (createRequire(__filename)('./api.js') as typeof api).createApi(plugins, backends));
}

/** VS Code waits about five seconds for this. The guard process ends whatever is left after that. */
export async function deactivate(): Promise<void> {
  await folders?.close();
}
