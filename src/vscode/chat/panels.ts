import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folder, Folders } from '../folders';
import { createTab } from '../pages/tabs';
import { DiffDocuments } from './diff-documents';
import { ChatPanel, type PanelServices } from './panel';
import { addressSchema, type Address } from './protocol';
import { EditorSelection } from './selection';

const VIEW_TYPE = 'cadre.chat';

/** Keeps one chat tab in the window, which switches from agent to agent. */
export class ChatPanels implements Disposable {
  private readonly owned = new Disposables();
  private readonly services: PanelServices;
  private panel: ChatPanel | undefined;
  readonly diffs = this.owned.add(new DiffDocuments());

  constructor(extensionUri: vscode.Uri, folders: Folders) {
    const selection = this.owned.add(new EditorSelection());
    this.services = { extensionUri, folders, diffs: this.diffs, selection };
    const deserializeWebviewPanel = (tab: vscode.WebviewPanel, state: unknown) => {
      const address = addressSchema.safeParse(state).data;
      if (address && !this.panel) this.adopt(tab, address);
      else tab.dispose();
      return Promise.resolve();
    };
    this.owned.add(vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, { deserializeWebviewPanel }));
  }

  /** Whose chat is on screen. A tab behind another does not count. */
  get active(): { folder: Folder; agent: number } | undefined {
    if (!this.panel?.visible) return undefined;
    const folder = this.services.folders.get(this.panel.address.folder);
    return folder && { folder, agent: this.panel.address.agent };
  }

  open(
    folder: Folder,
    agentKey: number,
    { preserveFocus = false, column }: { preserveFocus?: boolean; column?: vscode.ViewColumn } = {},
  ): void {
    const address = { folder: folder.uri.toString(), agent: agentKey };
    this.panel?.show(address);
    this.panel?.reveal(preserveFocus);
    column ??= vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const panel = this.panel ?? this.adopt(createTab(VIEW_TYPE, column, preserveFocus), address);
    if (!preserveFocus) panel.post({ kind: 'focus' });
  }

  /** With nothing selected it attaches the file. Throws, fit to show, when no file is open. */
  addSelection(folder: Folder, agentKey: number): void {
    const attachment = this.services.selection.read();
    this.open(folder, agentKey);
    this.panel?.post({ kind: 'attach', attachment });
  }

  dispose(): void {
    this.panel?.dispose();
    this.owned.dispose();
  }

  private adopt(tab: vscode.WebviewPanel, address: Address): ChatPanel {
    const panel = new ChatPanel(tab, address, this.services);
    tab.onDidDispose(() => {
      panel.dispose();
      this.panel = undefined;
    });
    return (this.panel = panel);
  }
}
