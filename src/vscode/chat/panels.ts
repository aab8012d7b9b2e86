import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folder, Folders } from '../folders';
import { SoleTab } from '../pages/sole-tab';
import { DiffDocuments } from './diff-documents';
import { ChatPanel } from './panel';
import { addressSchema, type Address } from './protocol';
import { EditorSelection } from './selection';

interface Placement {
  preserveFocus?: boolean;
  column?: vscode.ViewColumn;
}

/** The window's one chat. */
export class ChatPanels implements Disposable {
  private readonly owned = new Disposables();
  private readonly selection = this.owned.add(new EditorSelection());
  private readonly tab: SoleTab<Address, ChatPanel>;
  readonly diffs = this.owned.add(new DiffDocuments());

  constructor(
    extensionUri: vscode.Uri,
    private readonly folders: Folders,
  ) {
    const services = { extensionUri, folders, diffs: this.diffs, selection: this.selection };
    this.tab = this.owned.add(
      new SoleTab('cadre.chat', addressSchema, (tab, address) => new ChatPanel(tab, address, services)),
    );
  }

  /** Whose chat is on screen. */
  get active(): { folder: Folder; agent: number } | undefined {
    const address = this.tab.onScreen?.address;
    const folder = address && this.folders.get(address.folder);
    return folder && { folder, agent: address.agent };
  }

  open(folder: Folder, agent: number, options: Placement = {}): void {
    this.show(folder, agent, options);
  }

  /** With nothing selected it attaches the file. Throws, fit to show, when no file is open. */
  addSelection(folder: Folder, agent: number): void {
    const attachment = this.selection.read();
    this.show(folder, agent, {}).post({ kind: 'attach', attachment });
  }

  dispose(): void {
    this.owned.dispose();
  }

  private show(folder: Folder, agent: number, { preserveFocus, column }: Placement): ChatPanel {
    column ??= vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const panel = this.tab.open({ folder: folder.uri.toString(), agent }, column, preserveFocus);
    if (!preserveFocus) panel.post({ kind: 'focus' });
    return panel;
  }
}
