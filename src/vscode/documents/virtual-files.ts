import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import { addressIn, type DocumentAddress } from './addresses';

export interface Texts {
  /** `at`: when it last changed, by which the editor notices that a save would overwrite someone's change. */
  read(address: DocumentAddress): Promise<{ text: string; at: number }>;
  write(address: DocumentAddress, text: string): unknown;
}

/** Lets real editors open and save texts that are in no file. */
export function registerVirtualFiles(scheme: string, texts: Texts): Disposable {
  const changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  const refuse = (uri: vscode.Uri) => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: changed.event,
    watch: () => vscode.Disposable.from(),
    async stat(uri) {
      if (uri.path === '/') return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
      const { text, at } = await texts.read(addressIn(uri));
      return { type: vscode.FileType.File, ctime: at, mtime: at, size: Buffer.byteLength(text) };
    },
    readFile: async (uri) => Buffer.from((await texts.read(addressIn(uri))).text),
    async writeFile(uri, content) {
      const { decodeText } = await import('../../system/text');
      await texts.write(addressIn(uri), decodeText(content, uri.path.slice(1)));
    },
    readDirectory: () => [],
    createDirectory: refuse,
    delete: refuse,
    rename: refuse,
  };
  const options = { isCaseSensitive: true };
  return vscode.Disposable.from(vscode.workspace.registerFileSystemProvider(scheme, provider, options), changed);
}
