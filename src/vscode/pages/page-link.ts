import type * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { pageHtml, pagesFolder, type PageName } from './page-html';
import { pageMessageSchema, type PageCall, type PageMessage, type Reply, type Visibility } from './protocol';

interface PageOwner {
  /** The page has loaded and holds nothing. It loads again when its tab moves to another window. */
  ready(): void;
  /** What it throws is shown in the page. */
  answer(call: PageCall): Promise<unknown>;
}

/** Loads a page into a tab, and carries its calls and its updates. */
export class PageLink<Update> implements Disposable {
  private readonly listeners = new Disposables();
  /** What must wait for the page to load. Absent once it has. */
  private waiting: Update[] | undefined = [];
  private closed = false;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    extensionUri: vscode.Uri,
    name: PageName,
    private readonly owner: PageOwner,
  ) {
    const { webview } = panel;
    this.listeners.add(webview.onDidReceiveMessage((message) => this.receive(pageMessageSchema.parse(message))));
    this.listeners.add(panel.onDidChangeViewState(() => this.tellVisibility()));
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [pagesFolder(extensionUri)] };
    webview.html = pageHtml(webview, extensionUri, name);
  }

  get loaded(): boolean {
    return this.waiting === undefined;
  }

  post(update: Update): void {
    if (this.waiting) this.waiting.push(update);
    else this.deliver(update);
  }

  dispose(): void {
    this.closed = true;
    this.listeners.dispose();
  }

  private tellVisibility(): void {
    if (this.loaded) this.deliver({ kind: 'visibility', visible: this.panel.visible });
  }

  private deliver(message: Update | Reply | Visibility): void {
    if (!this.closed) void this.panel.webview.postMessage(message);
  }

  private receive(message: PageMessage): void {
    if (message.kind === 'call') {
      void this.reply(message).then((reply) => this.deliver(reply));
      return;
    }
    const waiting = this.waiting ?? [];
    this.waiting = undefined;
    this.tellVisibility();
    this.owner.ready();
    for (const update of waiting) this.deliver(update);
  }

  private async reply(call: PageCall): Promise<Reply> {
    try {
      return { kind: 'result', id: call.id, result: await this.owner.answer(call) };
    } catch (error) {
      return { kind: 'failure', id: call.id, message: messageOf(error) };
    }
  }
}
