import type { ShownFile } from '../../changes/review/shown';
import type { ChangeView, ReviewComment } from '../../changes/view';
import type { OutputOf } from '../../controller/catalogue';
import { Emitter } from '../../system/emitter';
import type { Folder } from '../folder';
import { isAtRest } from '../wording';
import type { Subject } from './addresses';

export type HunkDetail = OutputOf<'get_change'>['files'][number]['hunks'][number];

export interface FileDetail extends ShownFile {
  /** None in a goal's diff. */
  hunks: HunkDetail[];
  /** The changes that have written it. */
  changes: string[];
}

/** A goal or a change at one moment. `base` and `tree` are absent for a goal that has no work. */
export interface Look {
  base?: string;
  tree?: string;
  files: FileDetail[];
  /** At the lines where they belong in these files. */
  comments: ReviewComment[];
  /** The same for the comments of a reviewer. */
  remarks: ReviewComment[];
  /** The changes whose latest work is missing, because it conflicts with the rest. */
  apart: string[];
  /** It has work that its goal's branch lacks. */
  isAhead?: boolean;
}

interface Known {
  revision: string;
  /** Epoch milliseconds. It only rises, as the editor needs of a file's time. */
  at: number;
  look: Promise<Look>;
  /** The tree of those files, which an approval names. Absent until they have loaded. */
  tree?: string;
}

type Named = Pick<Subject, 'kind' | 'id'>;

/** The change itself, or those of the goal. */
export function changesIn(folder: Folder, { kind, id }: Named): ChangeView[] {
  const { changes = [] } = folder.overview ?? {};
  return changes.filter((change) =>
    kind === 'goal' ? change.goal === id && !change.parent && change.status !== 'discarded' : change.id === id,
  );
}

/** Whether the user can land it or send it back now. */
export function awaitsDecision(change: ChangeView): boolean {
  return isAtRest(change) || change.status === 'undone';
}

export function isWithAuthor({ status }: ChangeView): boolean {
  return status === 'working' || status === 'returned';
}

/** The file that a side of a diff has under this path. */
export function fileAt({ files }: Look, side: 'old' | 'new', path: string): FileDetail | undefined {
  return files.find((file) => (side === 'old' ? (file.from ?? file.path) : file.path) === path);
}

export function changeIn(folder: Folder, id: string): ChangeView | undefined {
  return folder.overview?.changes.find((change) => change.id === id);
}

/** Whether it has feedback to send to its author, even if the user adds no text. */
export function hasFeedback({ comments, status }: ChangeView): boolean {
  return comments.length > 0 || status === 'failed';
}

/** Whether it is listed only as a record. */
export function isPast({ status }: ChangeView): boolean {
  return status === 'landed' || status === 'undone' || status === 'discarded';
}

async function lookAt({ client }: Folder, { kind, id }: Named): Promise<Look> {
  if (kind === 'goal') {
    const look = await client.call('get_goal_files', { goal: id });
    return { ...look, files: look.files.map((file) => ({ ...file, hunks: [] })) };
  }
  const { base, tree, files, comments, remarks } = await client.call('get_change', { change: id });
  return { base, tree, comments, remarks, apart: [], files: files.map((file) => ({ ...file, changes: [id] })) };
}

function revisionOf(folder: Folder, subject: Named): string {
  const goal = folder.overview?.goals.find(({ id }) => id === subject.id);
  const changes = changesIn(folder, subject).map(({ revision, status }) => `${revision} ${status}`);
  return [goal?.status, ...changes].join();
}

/** The files of goals and changes, asked for once for each revision. */
export class Details {
  /** Files have changed with no new revision, as when somebody edits a worktree between turns. */
  readonly onChange = new Emitter();
  /** How often that has happened. */
  edits = 0;
  private readonly known = new WeakMap<Folder, Map<string, Known & Named>>();

  of(folder: Folder, subject: Named): Known {
    const earlier = this.known.get(folder)?.get(subject.id);
    return earlier?.revision === revisionOf(folder, subject)
      ? earlier
      : this.keep(folder, subject, lookAt(folder, subject));
  }

  /** Looks at it afresh. */
  async recheck(folder: Folder, subject: Named): Promise<Look> {
    const earlier = this.known.get(folder)?.get(subject.id);
    if (earlier?.revision !== revisionOf(folder, subject)) return this.of(folder, subject).look;
    const look = await lookAt(folder, subject);
    if (look.tree === (await earlier.look).tree) return look;
    // Its goal, or its changes, have the same files.
    const related = changesIn(folder, subject).flatMap(({ id, goal = id }) => [id, goal]);
    for (const id of related) this.forget(folder, id);
    this.keep(folder, subject, Promise.resolve(look));
    this.edits++;
    this.onChange.emit();
    return look;
  }

  /** The files of a change as this window last showed them, if it has. */
  shownTree(folder: Folder, id: string): string | undefined {
    return this.known.get(folder)?.get(id)?.tree;
  }

  forget(folder: Folder, id: string): void {
    this.known.get(folder)?.delete(id);
  }

  private keep(folder: Folder, { kind, id }: Named, look: Promise<Look>): Known {
    const inFolder = this.known.get(folder) ?? new Map<string, Known & Named>();
    this.known.set(folder, inFolder);
    const at = Math.max(Date.now(), (inFolder.get(id)?.at ?? 0) + 1);
    for (const other of inFolder.values()) if (changesIn(folder, other).length === 0) inFolder.delete(other.id);
    const fresh: Known & Named = { kind, id, revision: revisionOf(folder, { kind, id }), at, look };
    look.then(
      ({ tree }) => (fresh.tree = tree),
      () => inFolder.delete(id),
    );
    inFolder.set(id, fresh);
    return fresh;
  }
}

/** The lines of a hunk on one side, from 0. One that has none there stands at the line above. */
export function linesOf(hunk: HunkDetail, side: 'old' | 'new'): { first: number; last: number } {
  const { start, count } = hunk[side];
  const first = Math.max(0, start - 1);
  return { first, last: first + Math.max(0, count - 1) };
}
