import * as vscode from 'vscode';
import type { Folder } from '../folder';
import { Panel, type PageServices } from '../pages/panel';
import type { PageCall } from '../pages/protocol';
import { columnBeside } from '../pages/tabs';
import type { DiffDocuments } from './diff-documents';
import { ChatFeed } from './feed';
import { handleCall } from './handlers';
import { addressSchema, type Address, type Update } from './protocol';
import type { EditorSelection } from './selection';

export interface PanelServices extends PageServices {
  diffs: DiffDocuments;
  selection: EditorSelection;
}

/** The chat's tab, and the link between its page and one agent at a time. */
export class ChatPanel extends Panel<Address, Update, ChatFeed> {
  private sentSelection: string | undefined;

  constructor(
    tab: vscode.WebviewPanel,
    address: Address,
    private readonly services: PanelServices,
  ) {
    super(tab, address, 'chat', services);
    this.owned.add(services.selection.onChange.on(() => this.offerSelection()));
    tab.iconPath = new vscode.ThemeIcon('comment-discussion');
  }

  post(update: Update): void {
    this.link.post(update);
  }

  protected override ready(): void {
    super.ready();
    this.sentSelection = undefined;
    this.offerSelection();
  }

  protected answer(call: PageCall): Promise<unknown> {
    const { folders, diffs, selection } = this.services;
    const address = addressSchema.parse(call.address);
    const folder = folders.get(address.folder);
    const agent = folder?.agents.get(address.agent);
    if (!folder || !agent) throw new Error('This agent is no longer in the workspace.');
    const showAgent = (key: number) => this.show({ folder: address.folder, agent: key });
    const place = { folder, workdir: agent.workdir, column: columnBeside(this.tab) };
    return handleCall(call, { ...place, agent, name: `#${agent.key}`, diffs, selection, showAgent });
  }

  protected start(folder: Folder | undefined): void {
    const { address } = this;
    const showEa = (ea: number | undefined) => {
      const agent = folder?.ea(ea) ?? folder?.ea();
      if (agent) this.show({ ...address, agent: agent.key });
    };
    this.feed = folder && new ChatFeed(folder, address.agent, (update) => this.relay(update), showEa);
    this.link.post({ kind: 'show', address, available: folder !== undefined });
    this.feed?.refresh();
  }

  private relay(update: Update): void {
    if (update.kind === 'view') {
      const folder = this.services.folders.all.length > 1 ? this.feed?.folder.name : undefined;
      this.tab.title = folder ? `${update.view.title} · ${folder}` : update.view.title;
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
