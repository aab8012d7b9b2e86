import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import type { Folders } from '../folders';
import type { DiffDocuments } from './diff-documents';
import { Feed } from './feed';
import { handleCall } from './handlers';
import { pageHtml, pagesFolder } from './page-html';
import { pageMessageSchema, type Address, type PageMessage, type Reply, type Update } from './protocol';
import type { EditorSelection } from './selection';

export interface PanelServices {
  extensionUri: vscode.Uri;
  folders: Folders;
  diffs: DiffDocuments;
  selection: EditorSelection;
}

const EA = 0;

/** The chat's tab, and the link between its page and one agent at a time. */
export class ChatPanel implements Disposable {
  private readonly owned = new Disposables();
  private feed: Feed | undefined;
  /** What must wait for the page to load. Absent once it has. */
  private waiting: Update[] | undefined = [];
  private sentSelection: string | undefined;
  private closed = false;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    public address: Address,
    private readonly services: PanelServices,
  ) {
    const { extensionUri, folders, selection } = services;
    this.owned.add(panel.webview.onDidReceiveMessage((message) => this.receive(pageMessageSchema.parse(message))));
    this.owned.add(selection.onChange.on(() => this.offerSelection()));
    this.owned.add(
      folders.onDidChange(() => {
        if (folders.get(this.address.folder) !== this.feed?.folder) this.connect();
      }),
    );
    panel.iconPath = new vscode.ThemeIcon('comment-discussion');
    panel.webview.options = {
      enableScripts: true,
      enableForms: false,
      localResourceRoots: [pagesFolder(extensionUri)],
    };
    panel.webview.html = pageHtml(panel.webview, extensionUri);
  }

  get visible(): boolean {
    return this.panel.visible;
  }

  show(address: Address): void {
    if (address.folder === this.address.folder && address.agent === this.address.agent) return;
    this.address = address;
    this.connect();
  }

  reveal(preserveFocus: boolean): void {
    this.panel.reveal(undefined, preserveFocus);
  }

  post(update: Update): void {
    if (this.waiting) this.waiting.push(update);
    else this.deliver(update);
  }

  /** Leaves the tab alone: the editor restores it after a reload only if it is still open at shutdown. */
  dispose(): void {
    this.closed = true;
    this.owned.dispose();
    this.feed?.dispose();
  }

  private deliver(message: Update | Reply): void {
    if (!this.closed) void this.panel.webview.postMessage(message);
  }

  private receive(message: PageMessage): void {
    if (message.kind === 'call') {
      void this.answer(message).then((reply) => this.deliver(reply));
      return;
    }
    // A page also loads again when its tab moves to another window.
    const waiting = this.waiting ?? [];
    this.waiting = this.sentSelection = undefined;
    this.connect();
    this.offerSelection();
    for (const update of waiting) this.deliver(update);
  }

  private async answer({ id, address, method, params }: PageMessage & { kind: 'call' }): Promise<Reply> {
    const { folders, diffs, selection } = this.services;
    const folder = folders.get(address.folder);
    const agent = folder?.agents.get(address.agent);
    if (!folder || !agent) return { kind: 'failure', id, message: 'This agent is no longer in the workspace.' };
    const showAgent = (key: number) => this.show({ folder: address.folder, agent: key });
    const context = { folder, agent, name: `#${agent.key}`, column: this.otherColumn(), diffs, selection, showAgent };
    try {
      return { kind: 'result', id, result: await handleCall(method, params, context) };
    } catch (error) {
      return { kind: 'failure', id, message: messageOf(error) };
    }
  }

  private connect(): void {
    if (this.waiting) return;
    const { address } = this;
    const folder = this.services.folders.get(address.folder);
    const showEa = () => this.show({ ...address, agent: EA });
    this.feed?.dispose();
    this.feed = folder && new Feed(folder, address.agent, (update) => this.relay(update), showEa);
    this.deliver({ kind: 'show', address, available: folder !== undefined });
    this.feed?.refresh();
  }

  private relay(update: Update): void {
    if (update.kind === 'view') {
      const folder = this.services.folders.all.length > 1 ? this.feed?.folder.name : undefined;
      this.panel.title = folder ? `${update.view.title} · ${folder}` : update.view.title;
    }
    this.deliver(update);
  }

  private offerSelection(): void {
    const selection = this.services.selection.place;
    const serialised = JSON.stringify(selection);
    if (this.waiting || serialised === this.sentSelection) return;
    this.sentSelection = serialised;
    this.deliver({ kind: 'selection', selection });
  }

  private otherColumn(): vscode.ViewColumn {
    const other = vscode.window.tabGroups.all.find((group) => group.viewColumn !== this.panel.viewColumn);
    return other?.viewColumn ?? vscode.ViewColumn.Beside;
  }
}
