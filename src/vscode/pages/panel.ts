import { isDeepStrictEqual } from 'node:util';
import type * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import type { PageName } from './page-html';
import { PageLink } from './page-link';
import type { PageCall } from './protocol';

export interface PageServices {
  extensionUri: vscode.Uri;
  folders: Folders;
}

/** A tab whose page shows one address at a time. It is fed anew when the page loads, and when its folder comes or goes. */
export abstract class Panel<
  Address extends { folder: string },
  Update,
  Feed extends Disposable = Disposable,
> implements Disposable {
  protected readonly owned = new Disposables();
  protected readonly link: PageLink<Update>;
  protected feed: Feed | undefined;
  private folder: Folder | undefined;
  private readonly folders: Folders;

  constructor(
    readonly tab: vscode.WebviewPanel,
    public address: Address,
    name: PageName,
    { extensionUri, folders }: PageServices,
  ) {
    this.folders = folders;
    const page = { ready: () => this.ready(), answer: (call: PageCall) => this.answer(call) };
    this.link = this.owned.add(new PageLink(tab, extensionUri, name, page));
    this.owned.add(
      folders.onDidChange(() => {
        if (folders.get(this.address.folder) !== this.folder) this.connect();
      }),
    );
  }

  show(address: Address): void {
    if (isDeepStrictEqual(address, this.address)) return;
    this.address = address;
    this.connect();
  }

  /** Leaves the tab alone: the editor restores it after a reload only if it is still open at shutdown. */
  dispose(): void {
    this.owned.dispose();
    this.feed?.dispose();
  }

  /** The page has loaded, and holds nothing. */
  protected ready(): void {
    this.connect();
  }

  /** Tells the page its address, and sets `feed`. `folder` is absent while it is not open in the workspace. */
  protected abstract start(folder: Folder | undefined): void;

  /** What it throws is shown in the page. */
  protected abstract answer(call: PageCall): Promise<unknown>;

  private connect(): void {
    if (!this.link.loaded) return;
    this.feed?.dispose();
    this.folder = this.folders.get(this.address.folder);
    this.start(this.folder);
  }
}
