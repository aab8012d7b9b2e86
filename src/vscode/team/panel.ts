import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { ChatPanels } from '../chat/panels';
import type { Folders } from '../folders';
import { PageLink } from '../pages/page-link';
import type { PageCall } from '../pages/protocol';
import { columnBeside } from '../pages/tabs';
import { folderAt } from './addresses';
import { RunFeed } from './feed';
import { handleCall } from './handlers';
import { runAddress, type RunAddress, type Update } from './protocol';

export interface PanelServices {
  extensionUri: vscode.Uri;
  folders: Folders;
  chats: ChatPanels;
}

/** The run view's tab, and the link between its page and one run at a time. */
export class RunPanel implements Disposable {
  private readonly owned = new Disposables();
  private readonly link: PageLink<Update>;
  private feed: RunFeed | undefined;

  constructor(
    readonly tab: vscode.WebviewPanel,
    public address: RunAddress,
    private readonly services: PanelServices,
  ) {
    const { extensionUri, folders } = services;
    const page = { ready: () => this.connect(), answer: (call: PageCall) => this.answer(call) };
    this.link = this.owned.add(new PageLink(tab, extensionUri, 'run', page));
    this.owned.add(
      folders.onDidChange(() => {
        if (folders.get(this.address.folder) !== this.feed?.folder) this.connect();
      }),
    );
    tab.iconPath = new vscode.ThemeIcon('type-hierarchy-sub');
  }

  show(address: RunAddress): void {
    if (address.folder === this.address.folder && address.run === this.address.run) return;
    this.address = address;
    this.connect();
  }

  /** Leaves the tab alone: the editor restores it after a reload only if it is still open at shutdown. */
  dispose(): void {
    this.owned.dispose();
    this.feed?.dispose();
  }

  private answer(call: PageCall): Promise<unknown> {
    const { folders, chats } = this.services;
    const address = runAddress.parse(call.address);
    const folder = folderAt(folders, address.folder);
    const showRun = (run: string) => this.show({ ...address, run });
    const place = { folder, workdir: folder.uri.fsPath, column: columnBeside(this.tab) };
    return handleCall(call, { ...place, run: address.run, chats, showRun });
  }

  private connect(): void {
    if (!this.link.loaded) return;
    const { address } = this;
    const folder = this.services.folders.get(address.folder);
    this.feed?.dispose();
    this.link.post({ kind: 'show', address, workdir: folder?.uri.fsPath });
    this.feed = folder && new RunFeed(folder, address.run, (update) => this.relay(update));
  }

  private relay(update: Update): void {
    if (update.kind === 'run') this.tab.title = `Run: ${update.message.run.name}`;
    this.link.post(update);
  }
}
