import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { SoleTab } from '../pages/sole-tab';
import { DiffDocuments } from './diff-documents';
import type { ChatPanel } from './panel';
import type { Address, Draft } from './protocol';
import { offerQuickFix } from './quick-fix';
import { EditorSelection } from './selection';

interface Placement {
  preserveFocus?: boolean;
  column?: vscode.ViewColumn;
}

/** The window's one chat. */
export class ChatPanels implements Disposable {
  private readonly owned = new Disposables();
  readonly selection = this.owned.add(new EditorSelection());
  private readonly tab: SoleTab<Address, ChatPanel>;
  readonly diffs = this.owned.add(new DiffDocuments());

  constructor(
    extensionUri: vscode.Uri,
    private readonly folders: Folders,
  ) {
    this.owned.add(offerQuickFix());
    const services = { extensionUri, folders, diffs: this.diffs, selection: this.selection };
    this.tab = this.owned.add(
      new SoleTab('cadre.chat', async () => {
        const [{ ChatPanel }, { addressSchema }] = await Promise.all([import('./panel'), import('./protocol')]);
        return { addresses: addressSchema, create: (tab, address) => new ChatPanel(tab, address, services) };
      }),
    );
  }

  /** Whose chat is on screen. */
  get active(): { folder: Folder; agent: number } | undefined {
    const address = this.tab.onScreen?.address;
    const folder = address && this.folders.get(address.folder);
    return folder && { folder, agent: address.agent };
  }

  async open(folder: Folder, agent: number, { preserveFocus, column }: Placement = {}): Promise<ChatPanel> {
    column ??= vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const panel = await this.tab.open({ folder: folder.uri.toString(), agent }, column, preserveFocus);
    if (!preserveFocus) panel.post({ kind: 'focus' });
    return panel;
  }

  async addToDraft(folder: Folder, agent: number, draft: Draft): Promise<void> {
    (await this.open(folder, agent)).post({ kind: 'draft', draft });
  }

  async search(folder: Folder, agent: number): Promise<void> {
    (await this.open(folder, agent)).post({ kind: 'search' });
  }

  dispose(): void {
    this.owned.dispose();
  }
}
