import type { ChangeView } from '../../changes/view';
import type { OutputOf } from '../../controller/catalogue';
import type { Folder } from '../folder';

export type FileDetail = OutputOf<'get_change'>['files'][number];
export type HunkDetail = FileDetail['hunks'][number];

interface Known {
  revision: string | undefined;
  /** Epoch milliseconds. It only rises, as the editor needs of a file's time. */
  at: number;
  files: Promise<FileDetail[]>;
  /** Names those files as a whole, for an approval. Absent until they have come. */
  tree?: string;
}

export function changeIn(folder: Folder, id: string): ChangeView | undefined {
  return folder.overview?.changes.find((change) => change.id === id);
}

/** Whether there is something to send to its author without a further word. */
export function hasFeedback({ comments, status }: ChangeView): boolean {
  return comments.length > 0 || status === 'failed';
}

/** Whether it is listed only as a record. */
export function isPast({ status }: ChangeView): boolean {
  return status === 'landed' || status === 'undone';
}

/** The files and hunks of changes, asked for once for each revision. */
export class Details {
  private readonly known = new WeakMap<Folder, Map<string, Known>>();

  of(folder: Folder, id: string): Known {
    const inFolder = this.known.get(folder) ?? new Map<string, Known>();
    this.known.set(folder, inFolder);
    const revision = changeIn(folder, id)?.revision;
    const earlier = inFolder.get(id);
    if (earlier && earlier.revision === revision) return earlier;
    for (const other of inFolder.keys()) if (!changeIn(folder, other)) inFolder.delete(other);
    const files = folder.client.call('get_change', { change: id }).then((result) => {
      fresh.tree = result.tree;
      return result.files;
    });
    files.catch(() => inFolder.delete(id));
    const fresh: Known = { revision, at: Math.max(Date.now(), (earlier?.at ?? 0) + 1), files };
    inFolder.set(id, fresh);
    return fresh;
  }

  /** The files of a change as this window last showed them, if it has. */
  shownTree(folder: Folder, id: string): string | undefined {
    return this.known.get(folder)?.get(id)?.tree;
  }

  forget(folder: Folder, id: string): void {
    this.known.get(folder)?.delete(id);
  }
}

/** The lines of a hunk on one side, from 0. One that has none there stands at the line above. */
export function linesOf(hunk: HunkDetail, side: 'old' | 'new'): { first: number; last: number } {
  const { start, count } = hunk[side];
  const first = Math.max(0, start - 1);
  return { first, last: first + Math.max(0, count - 1) };
}
