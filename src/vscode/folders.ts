import * as vscode from 'vscode';
import type { Host } from '../controller/host';
import { Disposables, type Disposable } from '../system/disposable';
import { Folder } from './folder';

/** The workspace folders that Cadre works in: those on disk, once the workspace is trusted. */
export class Folders implements Disposable {
  private readonly disposables = new Disposables();
  private readonly changed = this.disposables.add(new vscode.EventEmitter<void>());
  private readonly updated = this.disposables.add(new vscode.EventEmitter<Folder>());
  private readonly open = new Map<string, Folder>();
  private readonly closing = new Set<Promise<void>>();
  /** A folder came or went. */
  readonly onDidChange = this.changed.event;
  /** Something changed within a folder. */
  readonly onDidUpdate = this.updated.event;

  constructor(private readonly hostFor: (uri: vscode.Uri) => Host) {
    this.disposables.add(vscode.workspace.onDidChangeWorkspaceFolders(() => this.follow()));
    this.disposables.add(vscode.workspace.onDidGrantWorkspaceTrust(() => this.follow()));
    this.disposables.add(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('cadre')) for (const folder of this.all) folder.reloadSettings();
      }),
    );
    this.follow();
  }

  /** In the workspace's order. */
  get all(): Folder[] {
    return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => this.get(uri.toString()) ?? []);
  }

  get(uri: string): Folder | undefined {
    return this.open.get(uri);
  }

  /** Opens one that is not in the workspace, and that no view shows, for as long as `work` takes. */
  async visit<T>(uri: vscode.Uri, work: (folder: Folder) => Promise<T>): Promise<T> {
    const folder = new Folder(uri, '', this.hostFor(uri));
    try {
      await folder.ready();
      return await work(folder);
    } finally {
      await folder.close();
    }
  }

  /** Resolves when every agent that this window hosts is gone. */
  async close(): Promise<void> {
    this.dispose();
    await Promise.all(this.closing);
  }

  dispose(): void {
    this.disposables.dispose();
    for (const uri of this.open.keys()) this.drop(uri);
  }

  private follow(): void {
    const usable = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
    const wanted = new Map(
      usable.filter(({ uri }) => uri.scheme === 'file').map((entry) => [entry.uri.toString(), entry]),
    );
    for (const uri of this.open.keys()) if (!wanted.has(uri)) this.drop(uri);
    for (const [id, { uri, name }] of wanted) {
      if (this.open.has(id)) continue;
      const folder = new Folder(uri, name, this.hostFor(uri));
      folder.onDidChange(() => this.updated.fire(folder));
      this.open.set(id, folder);
    }
    this.changed.fire();
  }

  private drop(uri: string): void {
    const closed = this.open.get(uri)?.close();
    this.open.delete(uri);
    if (closed) this.closing.add(closed);
  }
}
