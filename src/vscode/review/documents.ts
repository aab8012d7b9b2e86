import * as vscode from 'vscode';
import { bothSides } from '../../changes/opinions/wording';
import { Refusal } from '../../operations/refusal';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Views } from '../commands/command';
import type { Folder } from '../folder';
import { addressOf, SCHEME, type FileAddress, type Subject } from './addresses';
import { changeIn, changesIn, fileAt, isWithAuthor, type FileDetail } from './details';
import { summaryOf } from './summary';

interface Content {
  bytes: Buffer;
  /** Epoch milliseconds. */
  at: number;
  /** Set if the user may edit it. */
  editable?: { blob: string; changes: string[] };
}

function evidenceIn(folder: Folder, id: string): string {
  const { reason = '', review, choice } = changeIn(folder, id) ?? {};
  const said = review && !(review.isCurrent && review.verdict !== 'approved') && bothSides(review);
  const parts = id === '' ? [folder.overview?.brokenBase?.evidence] : [reason, said, choice?.reasons];
  return parts.filter(Boolean).join('\n\n') || 'Nothing stands in the way now.';
}

/** The changes that can take an edit of a file now. */
function takers(folder: Folder, { isEditable, changes }: FileDetail): string[] {
  const open = changes
    .flatMap((id) => changeIn(folder, id) ?? [])
    .filter(({ status }) => status !== 'landed' && status !== 'discarded');
  return isEditable && !open.some(isWithAuthor) ? open.map(({ id }) => id) : [];
}

/** Saves what the user has typed into the reviews of a goal or a change, and says whether there was any. */
export async function saveEdits(folder: Folder, subject: Subject): Promise<boolean> {
  const ids = changesIn(folder, subject).flatMap(({ id, goal = id }) => [id, goal]);
  const edited = vscode.workspace.textDocuments.filter(
    ({ uri, isDirty }) => isDirty && ids.includes(addressOf(uri)?.id ?? ''),
  );
  for (const document of edited)
    if (!(await document.save())) throw new Refusal(`Your edit of ${document.uri.path.slice(1)} could not be saved.`);
  return edited.length > 0;
}

/**
 * Both sides of the files of goals and changes, as bytes, so that the editor deals with encodings and images as for any
 * file. They come from git's objects and not from a worktree, so no extension finds an agent's settings or tools to run.
 */
export function registerChangeFiles({ folders, details, reading }: Views): Disposable {
  const owned = new Disposables();
  const changed = owned.add(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  /** What each open document was last read at, or told of. */
  const versions = new Map<string, unknown>();
  /** The file that the user's edits in each document began from. */
  const bases = new Map<string, Content['editable']>();
  const versionOf = (folder: Folder, address: FileAddress): unknown =>
    address.side === 'evidence' && address.kind === 'change'
      ? evidenceIn(folder, address.id)
      : (address.blob ?? details.of(folder, address));

  async function locate(uri: vscode.Uri): Promise<{ folder: Folder; address: FileAddress }> {
    const address = addressOf(uri);
    const folder = folders.get(address?.folder ?? '');
    if (!address || !folder) throw vscode.FileSystemError.FileNotFound(uri);
    await folder.ready();
    return { folder, address };
  }

  async function read(uri: vscode.Uri): Promise<Content> {
    const { folder, address } = await locate(uri);
    const { kind, id, side, path } = address;
    const bytesOf = async (blob: string | undefined): Promise<Buffer> =>
      Buffer.from(blob === undefined ? '' : (await folder.client.call('read_blob', { blob })).base64, 'base64');
    if (address.blob) return { bytes: await bytesOf(address.blob), at: 1 };
    versions.set(uri.toString(), versionOf(folder, address));
    if (side === 'evidence') {
      const text =
        kind === 'goal'
          ? summaryOf(await folder.client.call('get_goal', { goal: id }), await details.of(folder, address).look)
          : evidenceIn(folder, id);
      return { bytes: Buffer.from(text), at: Date.now() };
    }
    const { at, look } = details.of(folder, address);
    const file = fileAt(await look, side, path);
    const blob = file?.[side];
    const changes = file && side === 'new' ? takers(folder, file) : [];
    return { bytes: await bytesOf(blob), at, editable: blob && changes.length > 0 ? { blob, changes } : undefined };
  }

  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: changed.event,
    watch: () => vscode.Disposable.from(),
    async stat(uri) {
      const { bytes, at, editable } = await read(uri);
      const permissions = editable ? undefined : vscode.FilePermission.Readonly;
      return { type: vscode.FileType.File, ctime: at, mtime: at, size: bytes.length, permissions };
    },
    async readFile(uri) {
      const { bytes, editable } = await read(uri);
      const key = uri.toString();
      const isEdited = vscode.workspace.textDocuments.some((each) => each.isDirty && each.uri.toString() === key);
      if (!isEdited) bases.set(key, editable);
      return bytes;
    },
    async writeFile(uri, bytes) {
      const { folder, address } = await locate(uri);
      const { changes, blob: now } = (await read(uri)).editable ?? refuse(uri);
      const edit = { changes, path: address.path, base64: Buffer.from(bytes).toString('base64') };
      reading.expectEdit(address);
      const { blob } = await folder.client.call('edit_file', { ...edit, blob: bases.get(uri.toString())?.blob ?? now });
      bases.set(uri.toString(), { blob, changes });
      await details.recheck(folder, address);
    },
    readDirectory: () => [],
    ...{ createDirectory: refuse, delete: refuse, rename: refuse },
  };
  owned.add(vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isCaseSensitive: true }));
  owned.add(
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      versions.delete(uri.toString());
      bases.delete(uri.toString());
    }),
  );

  function reloadStale(): void {
    const stale = [...versions].flatMap(([text, version]) => {
      const uri = vscode.Uri.parse(text);
      const address = addressOf(uri);
      const folder = folders.get(address?.folder ?? '');
      const now = address && folder ? versionOf(folder, address) : version;
      if (now === version) return [];
      // The editor does not read a document again while that is edited, so it has to hear of the next version too.
      versions.set(text, now);
      return { type: vscode.FileChangeType.Changed, uri };
    });
    if (stale.length > 0) changed.fire(stale);
  }
  owned.add(folders.onDidUpdate(reloadStale));
  owned.add(details.onChange.on(reloadStale));
  return owned;
}
