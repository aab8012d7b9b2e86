import { EventEmitter, forgetRequests, record, Uri } from './editor-api';
import { Emitter } from '../../../../src/system/emitter';
import { ChatPanel } from '../../../../src/vscode/chat/panel';
import { DashboardPanel } from '../../../../src/vscode/dashboard/panel';
import { Folder } from '../../../../src/vscode/folder';
import { RunPanel } from '../../../../src/vscode/team/panel';
import { closeHosts, host, testHost } from '../../../support/host';
import type { Workspace } from '../../../support/workspace';
import { EXTENSION, Tab } from './tab';

const panels: { dispose(): void }[] = [];
const folders: Folder[] = [];

export type TestWindow = Awaited<ReturnType<typeof openWindow>>;

/**
 * Hosts the workspace as an editor's window does, and opens built pages on it through the product's own panels, feeds
 * and handlers. It also has all that `host` gives. Call `closeWindows` after each test.
 */
export async function openWindow(workspace: Workspace) {
  const folder = new Folder(Uri.file(workspace.folder), 'project', testHost(workspace));
  folders.push(folder);
  await folder.ready();
  const address = { folder: folder.uri.toString() };
  const services = servicesFor(folder);

  async function open(createPanel: (tab: Tab) => { dispose(): void }): Promise<Tab> {
    const tab = await Tab.open();
    panels.push(createPanel(tab));
    await tab.load();
    return tab;
  }

  return {
    ...(await host(workspace)),
    /** The request to run one of Cadre's commands in this folder, on what `pointer` names. */
    command: (name: string, pointer = {}) => ({ command: `cadre.${name}`, args: [{ ...address, ...pointer }] }),
    openChat: (agent = folder.ea().key) =>
      open((tab) => {
        const panel = new ChatPanel(tab, { ...address, agent }, services);
        panel.post({ kind: 'focus' });
        return panel;
      }),
    openDashboard: () => open((tab) => new DashboardPanel(tab, address, services)),
    openRun: (run: string) => open((tab) => new RunPanel(tab, { ...address, run }, services)),
  };
}

/** The parts of the window that a panel is handed. */
function servicesFor(folder: Folder) {
  const state = new Map<string, unknown>();
  const diffs = { open: (_workdir: string, diff: object, applied: boolean) => record({ openDiff: diff, applied }) };
  return {
    extensionUri: EXTENSION,
    folders: {
      all: [folder],
      get: (uri: string) => (uri === folder.uri.toString() ? folder : undefined),
      onDidChange: new EventEmitter().event,
    },
    diffs,
    chats: { diffs, open: (_folder: Folder, agent: number) => record({ openChat: agent }) },
    selection: { onChange: new Emitter() },
    workspaceState: { get: (key: string) => state.get(key), update: state.set.bind(state) },
    log: console,
  };
}

/** Leaves their windows open. */
export async function closeTabs(): Promise<void> {
  for (const panel of panels.splice(0)) panel.dispose();
  await Tab.closeAll();
  forgetRequests();
}

export async function closeWindows(): Promise<void> {
  await closeTabs();
  await closeHosts();
  await Promise.all(folders.splice(0).map((folder) => folder.close()));
}
