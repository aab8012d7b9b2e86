import * as vscode from 'vscode';
import type { ChatPanels } from '../chat/panels';
import type { Folder } from '../folder';
import { Panel, type PageServices } from '../pages/panel';
import type { PageCall } from '../pages/protocol';
import { columnBeside } from '../pages/tabs';
import { DashboardFeed, type FeedServices } from './feed';
import { handleCall } from './handlers';
import { dashboardAddress, type DashboardAddress, type Update } from './protocol';

export interface PanelServices extends PageServices, FeedServices {
  chats: ChatPanels;
}

/** The dashboard's tab, and the link between its page and one folder at a time. */
export class DashboardPanel extends Panel<DashboardAddress, Update, DashboardFeed> {
  constructor(
    tab: vscode.WebviewPanel,
    address: DashboardAddress,
    private readonly services: PanelServices,
  ) {
    super(tab, address, 'dashboard', services);
    const followGaze = () => this.feed?.setLooking(this.looking);
    this.owned.add(tab.onDidChangeViewState(followGaze));
    this.owned.add(vscode.window.onDidChangeWindowState(followGaze));
    tab.iconPath = new vscode.ThemeIcon('dashboard');
    tab.title = 'Dashboard';
  }

  private get looking(): boolean {
    return this.tab.visible && vscode.window.state.focused;
  }

  protected answer(call: PageCall): Promise<unknown> {
    const { feed } = this;
    if (!feed || dashboardAddress.parse(call.address).folder !== this.address.folder) {
      throw new Error('The dashboard no longer shows that folder.');
    }
    const place = { folder: feed.folder, workdir: feed.folder.uri.fsPath, column: columnBeside(this.tab) };
    return handleCall(call, { ...place, feed, chats: this.services.chats, takeKeyboard: () => this.tab.reveal() });
  }

  protected start(folder: Folder | undefined): void {
    const { address, services } = this;
    this.tab.title = folder && services.folders.all.length > 1 ? `Dashboard · ${folder.name}` : 'Dashboard';
    this.link.post({ kind: 'show', address, workdir: folder?.uri.fsPath });
    this.feed = folder && new DashboardFeed(folder, (update) => this.link.post(update), services, this.looking);
  }
}
