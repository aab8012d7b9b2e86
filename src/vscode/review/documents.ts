import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { addressOf, SCHEME, type FileAddress } from './addresses';
import { changeIn, type Details } from './details';

function evidenceIn(folder: Folder, id: string): string {
  return (
    (id === '' ? folder.overview?.brokenBase?.evidence : changeIn(folder, id)?.reason) ??
    'Nothing stands in the way now.'
  );
}

/** Both sides of the files of changes, as bytes, so that the editor deals with encodings and images as for any file. */
export function registerChangeFiles(folders: Folders, details: Details): Disposable {
  const owned = new Disposables();
  const changed = owned.add(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  /** What each open document was last read at. */
  const versions = new Map<string, string | undefined>();
  const versionOf = (folder: Folder, { change, side }: FileAddress): string | undefined =>
    side === 'evidence' ? evidenceIn(folder, change) : changeIn(folder, change)?.revision;

  async function read(uri: vscode.Uri): Promise<{ bytes: Buffer; at: number }> {
    const address = addressOf(uri);
    const folder = folders.get(address?.folder ?? '');
    if (!address || !folder) throw vscode.FileSystemError.FileNotFound(uri);
    await folder.ready();
    const { change, side, path } = address;
    versions.set(uri.toString(), versionOf(folder, address));
    if (side === 'evidence') return { bytes: Buffer.from(evidenceIn(folder, change)), at: Date.now() };
    const { at, files } = details.of(folder, change);
    const blob = (await files).find((file) => file.path === path)?.[side];
    const base64 = blob === undefined ? '' : (await folder.client.call('read_blob', { blob })).base64;
    return { bytes: Buffer.from(base64, 'base64'), at };
  }

  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: changed.event,
    watch: () => vscode.Disposable.from(),
    async stat(uri) {
      const { bytes, at } = await read(uri);
      return { type: vscode.FileType.File, ctime: at, mtime: at, size: bytes.length };
    },
    readFile: async (uri) => (await read(uri)).bytes,
    readDirectory: () => [],
    ...{ writeFile: refuse, createDirectory: refuse, delete: refuse, rename: refuse },
  };
  const isReadonly = new vscode.MarkdownString('Comment on a line, or revert its hunk.');
  owned.add(vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isCaseSensitive: true, isReadonly }));
  owned.add(vscode.workspace.onDidCloseTextDocument(({ uri }) => versions.delete(uri.toString())));
  owned.add(
    folders.onDidUpdate((folder) => {
      const stale = [...versions].flatMap(([text, version]) => {
        const uri = vscode.Uri.parse(text);
        const address = addressOf(uri);
        if (address?.folder !== folder.uri.toString() || versionOf(folder, address) === version) return [];
        versions.delete(text);
        return { type: vscode.FileChangeType.Changed, uri };
      });
      if (stale.length > 0) changed.fire(stale);
    }),
  );
  return owned;
}
