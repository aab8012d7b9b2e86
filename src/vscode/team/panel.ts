import * as vscode from 'vscode';
import type { ChatPanels } from '../chat/panels';
import { folderAt } from '../documents/addresses';
import type { Folder } from '../folder';
import { Panel, type PageServices } from '../pages/panel';
import type { PageCall } from '../pages/protocol';
import { columnBeside } from '../pages/tabs';
import { RunFeed } from './feed';
import { handleCall } from './handlers';
import { runAddress, type RunAddress, type Update } from './protocol';

export interface PanelServices extends PageServices {
  chats: ChatPanels;
}

/** The run view's tab, and the link between its page and one run at a time. */
export class RunPanel extends Panel<RunAddress, Update> {
  constructor(
    tab: vscode.WebviewPanel,
    address: RunAddress,
    private readonly services: PanelServices,
  ) {
    super(tab, address, 'run', services);
    tab.iconPath = new vscode.ThemeIcon('type-hierarchy-sub');
  }

  protected answer(call: PageCall): Promise<unknown> {
    const { folders, chats } = this.services;
    const address = runAddress.parse(call.address);
    const folder = folderAt(folders, address.folder);
    const showRun = (run: string) => this.show({ ...address, run });
    const place = { folder, workdir: folder.uri.fsPath, column: columnBeside(this.tab) };
    return handleCall(call, { ...place, run: address.run, chats, showRun });
  }

  protected start(folder: Folder | undefined): void {
    const { address } = this;
    this.link.post({ kind: 'show', address, workdir: folder?.uri.fsPath });
    this.feed = folder && new RunFeed(folder, address.run, (update) => this.relay(update));
  }

  private relay(update: Update): void {
    if (update.kind === 'run') this.tab.title = `Run: ${update.message.run.name}`;
    this.link.post(update);
  }
}
