import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../../system/disposable';
import { messageOf } from '../../../system/errors';
import type { Folder } from '../../folder';
import type { Folders } from '../../folders';
import { folderUriOf } from '../team-files';

/** Detection looks for programs on disk, which is too slow for every keystroke. */
const FRESH_MS = 5000;

/** The names of each folder's backends, as last listed. Asking for a stale list fetches it again. */
export class KnownBackends implements Disposable {
  private readonly owned = new Disposables();
  private readonly changed = this.owned.add(new vscode.EventEmitter<void>());
  private readonly lists = new WeakMap<Folder, string[]>();
  private readonly askedAt = new WeakMap<Folder, number>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly folders: Folders,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Absent until the first answer, and for a document in no open folder. */
  of(document: vscode.Uri): string[] | undefined {
    const folder = this.folders.get(folderUriOf(document) ?? '');
    if (!folder) return undefined;
    if (Date.now() - (this.askedAt.get(folder) ?? 0) > FRESH_MS) {
      this.askedAt.set(folder, Date.now());
      this.fetch(folder).catch((error: unknown) => this.log.warn(`Cannot list the backends: ${messageOf(error)}`));
    }
    return this.lists.get(folder);
  }

  dispose(): void {
    this.owned.dispose();
  }

  private async fetch(folder: Folder): Promise<void> {
    const { backends } = await folder.client.call('list_backends', {});
    const list = backends.map(({ name }) => name);
    if (JSON.stringify(list) === JSON.stringify(this.lists.get(folder))) return;
    this.lists.set(folder, list);
    this.changed.fire();
  }
}
