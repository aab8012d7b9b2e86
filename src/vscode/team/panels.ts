import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import type { Folder } from '../folders';
import { createTab } from '../pages/tabs';
import { RunPanel, type PanelServices } from './panel';
import { runAddress, type RunAddress } from './protocol';

const VIEW_TYPE = 'cadre.run';

/** Keeps one run view in the window, which switches from run to run. */
export class RunPanels implements Disposable {
  private readonly serializer: Disposable;
  private panel: RunPanel | undefined;

  constructor(private readonly services: PanelServices) {
    const deserializeWebviewPanel = (tab: vscode.WebviewPanel, state: unknown) => {
      const address = runAddress.safeParse(state).data;
      if (address && !this.panel) this.adopt(tab, address);
      else tab.dispose();
      return Promise.resolve();
    };
    this.serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, { deserializeWebviewPanel });
  }

  /** A tab behind another does not count. */
  isOnScreen(run: string): boolean {
    return this.panel?.address.run === run && this.panel.tab.visible;
  }

  open(folder: Folder, run: string): void {
    const address = { folder: folder.uri.toString(), run };
    this.panel?.show(address);
    this.panel?.tab.reveal();
    if (!this.panel) this.adopt(createTab(VIEW_TYPE, vscode.ViewColumn.Active, false), address);
  }

  dispose(): void {
    this.panel?.dispose();
    this.serializer.dispose();
  }

  private adopt(tab: vscode.WebviewPanel, address: RunAddress): void {
    const panel = (this.panel = new RunPanel(tab, address, this.services));
    tab.onDidDispose(() => {
      panel.dispose();
      this.panel = undefined;
    });
  }
}
