import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folders } from '../folders';
import { PageLink } from '../pages/page-link';
import type { PageCall } from '../pages/protocol';
import { columnBeside } from '../pages/tabs';
import type { DiffDocuments } from './diff-documents';
import { Feed } from './feed';
import { handleCall } from './handlers';
import { addressSchema, type Address, type Update } from './protocol';
import type { EditorSelection } from './selection';

export interface PanelServices {
  extensionUri: vscode.Uri;
  folders: Folders;
  diffs: DiffDocuments;
  selection: EditorSelection;
}

/** The chat's tab, and the link between its page and one agent at a time. */
export class ChatPanel implements Disposable {
  private readonly owned = new Disposables();
  private feed: Feed | undefined;
  private readonly link: PageLink<Update>;
  private sentSelection: string | undefined;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    public address: Address,
    private readonly services: PanelServices,
  ) {
    const { extensionUri, folders, selection } = services;
    const page = { ready: () => this.start(), answer: (call: PageCall) => this.answer(call) };
    this.link = this.owned.add(new PageLink(panel, extensionUri, 'chat', page));
    this.owned.add(selection.onChange.on(() => this.offerSelection()));
    this.owned.add(
      folders.onDidChange(() => {
        if (folders.get(this.address.folder) !== this.feed?.folder) this.connect();
      }),
    );
    panel.iconPath = new vscode.ThemeIcon('comment-discussion');
  }

  show(address: Address): void {
    if (address.folder === this.address.folder && address.agent === this.address.agent) return;
    this.address = address;
    this.connect();
  }

  post(update: Update): void {
    this.link.post(update);
  }

  /** Leaves the tab alone: the editor restores it after a reload only if it is still open at shutdown. */
  dispose(): void {
    this.owned.dispose();
    this.feed?.dispose();
  }

  private start(): void {
    this.sentSelection = undefined;
    this.connect();
    this.offerSelection();
  }

  private answer(call: PageCall): Promise<unknown> {
    const { folders, diffs, selection } = this.services;
    const address = addressSchema.parse(call.address);
    const folder = folders.get(address.folder);
    const agent = folder?.agents.get(address.agent);
    if (!folder || !agent) throw new Error('This agent is no longer in the workspace.');
    const showAgent = (key: number) => this.show({ folder: address.folder, agent: key });
    const place = { folder, workdir: agent.workdir, column: columnBeside(this.panel) };
    return handleCall(call, { ...place, agent, name: `#${agent.key}`, diffs, selection, showAgent });
  }

  private connect(): void {
    if (!this.link.loaded) return;
    const { address } = this;
    const folder = this.services.folders.get(address.folder);
    const showEa = (ea: number | undefined) => {
      const agent = folder?.ea(ea) ?? folder?.ea();
      if (agent) this.show({ ...address, agent: agent.key });
    };
    this.feed?.dispose();
    this.feed = folder && new Feed(folder, address.agent, (update) => this.relay(update), showEa);
    this.link.post({ kind: 'show', address, available: folder !== undefined });
    this.feed?.refresh();
  }

  private relay(update: Update): void {
    if (update.kind === 'view') {
      const folder = this.services.folders.all.length > 1 ? this.feed?.folder.name : undefined;
      this.panel.title = folder ? `${update.view.title} · ${folder}` : update.view.title;
    }
    this.link.post(update);
  }

  private offerSelection(): void {
    const selection = this.services.selection.place;
    const serialised = JSON.stringify(selection);
    if (!this.link.loaded || serialised === this.sentSelection) return;
    this.sentSelection = serialised;
    this.link.post({ kind: 'selection', selection });
  }
}
