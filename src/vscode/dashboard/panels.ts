import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import type { Need } from '../attention';
import type { Folder } from '../folders';
import { createTab } from '../pages/tabs';
import { DashboardPanel, type PanelServices } from './panel';
import { dashboardAddress, type DashboardAddress } from './protocol';

const VIEW_TYPE = 'cadre.dashboard';

/** Keeps one dashboard in the window, which switches from folder to folder. */
export class DashboardPanels implements Disposable {
  private readonly serializer: Disposable;
  private panel: DashboardPanel | undefined;

  constructor(private readonly services: PanelServices) {
    const deserializeWebviewPanel = (tab: vscode.WebviewPanel, state: unknown) => {
      const address = dashboardAddress.safeParse(state).data;
      if (address && !this.panel) this.adopt(tab, address);
      else tab.dispose();
      return Promise.resolve();
    };
    this.serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, { deserializeWebviewPanel });
  }

  /** It has every request of its folder, and the other needs of the active EA. A tab behind another does not count. */
  shows(need: Need): boolean {
    if (!this.panel?.tab.visible || this.panel.address.folder !== need.folder.uri.toString()) return false;
    const { ea } = need.kind === 'plan' ? need.run : need.agent;
    return need.kind === 'request' || ea === need.folder.standing?.activeEa;
  }

  open(folder: Folder): void {
    const address = { folder: folder.uri.toString() };
    this.panel?.show(address);
    this.panel?.tab.reveal();
    if (!this.panel) this.adopt(createTab(VIEW_TYPE, vscode.ViewColumn.Active, false), address);
  }

  dispose(): void {
    this.panel?.dispose();
    this.serializer.dispose();
  }

  private adopt(tab: vscode.WebviewPanel, address: DashboardAddress): void {
    const panel = (this.panel = new DashboardPanel(tab, address, this.services));
    tab.onDidDispose(() => {
      panel.dispose();
      this.panel = undefined;
    });
  }
}
