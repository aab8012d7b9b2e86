import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { ChatPanels } from '../chat/panels';
import type { Folders } from '../folders';
import { PageLink } from '../pages/page-link';
import type { PageCall } from '../pages/protocol';
import { columnBeside } from '../pages/tabs';
import { DashboardFeed, type FeedServices } from './feed';
import { handleCall } from './handlers';
import { dashboardAddress, type DashboardAddress, type Update } from './protocol';

export interface PanelServices extends FeedServices {
  extensionUri: vscode.Uri;
  folders: Folders;
  chats: ChatPanels;
}

/** The dashboard's tab, and the link between its page and one folder at a time. */
export class DashboardPanel implements Disposable {
  private readonly owned = new Disposables();
  private readonly link: PageLink<Update>;
  private feed: DashboardFeed | undefined;

  constructor(
    readonly tab: vscode.WebviewPanel,
    public address: DashboardAddress,
    private readonly services: PanelServices,
  ) {
    const { extensionUri, folders } = services;
    const page = { ready: () => this.connect(), answer: (call: PageCall) => this.answer(call) };
    this.link = this.owned.add(new PageLink(tab, extensionUri, 'dashboard', page));
    this.owned.add(
      folders.onDidChange(() => {
        if (folders.get(this.address.folder) !== this.feed?.folder) this.connect();
      }),
    );
    const followGaze = () => this.feed?.setLooking(this.looking);
    this.owned.add(tab.onDidChangeViewState(followGaze));
    this.owned.add(vscode.window.onDidChangeWindowState(followGaze));
    tab.iconPath = new vscode.ThemeIcon('dashboard');
    tab.title = 'Dashboard';
  }

  show(address: DashboardAddress): void {
    if (address.folder === this.address.folder) return;
    this.address = address;
    this.connect();
  }

  /** Leaves the tab alone: the editor restores it after a reload only if it is still open at shutdown. */
  dispose(): void {
    this.owned.dispose();
    this.feed?.dispose();
  }

  private get looking(): boolean {
    return this.tab.visible && vscode.window.state.focused;
  }

  private answer(call: PageCall): Promise<unknown> {
    const { feed } = this;
    if (!feed || dashboardAddress.parse(call.address).folder !== this.address.folder) {
      throw new Error('The dashboard no longer shows that folder.');
    }
    const place = { folder: feed.folder, workdir: feed.folder.uri.fsPath, column: columnBeside(this.tab) };
    return handleCall(call, { ...place, feed, chats: this.services.chats, takeKeyboard: () => this.tab.reveal() });
  }

  private connect(): void {
    if (!this.link.loaded) return;
    const { address, services } = this;
    const folder = services.folders.get(address.folder);
    this.feed?.dispose();
    this.tab.title = folder && services.folders.all.length > 1 ? `Dashboard · ${folder.name}` : 'Dashboard';
    this.link.post({ kind: 'show', address, workdir: folder?.uri.fsPath });
    this.feed = folder && new DashboardFeed(folder, (update) => this.link.post(update), services, this.looking);
  }
}
