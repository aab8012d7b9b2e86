import { createHash } from 'node:crypto';
import type * as vscode from 'vscode';
import type { ShownFile } from '../../changes/review/shown';
import { Emitter } from '../../system/emitter';
import type { Subject } from './addresses';
import type { Look } from './details';

const LOOKS_KEPT = 100;
const VIEWED_KEPT = 5000;

interface Seen {
  base: string;
  tree: string;
  /** Identifies the diff itself, so it stays the same when the work is only rebased. */
  digest: string;
}

type Named = Pick<Subject, 'id'>;

function digestOf(files: ShownFile[], change = ''): string {
  const parts = files.map((file) => [file.path, file.from, file.old, file.new]);
  return createHash('sha256')
    .update(JSON.stringify([change, parts]))
    .digest('hex')
    .slice(0, 16);
}

/** How far the user has got with each review. It is kept with the workspace, so it outlasts a reload. */
export class Reading {
  readonly onChange = new Emitter();
  /** How often a file was marked. */
  marks = 0;
  private readonly looks: Map<string, { last: Seen; earlier?: Seen }>;
  private readonly viewed: Set<string>;
  private readonly edited = new Set<string>();

  constructor(private readonly state: vscode.Memento) {
    this.looks = new Map(state.get('reviewLooks', []));
    this.viewed = new Set(state.get('viewedFiles', []));
  }

  lastLook({ id }: Named): Seen | undefined {
    return this.looks.get(id)?.last;
  }

  /** What the user had seen before that, when it was different. */
  earlierLook({ id }: Named): Seen | undefined {
    return this.looks.get(id)?.earlier;
  }

  /** Whether the user has looked, and has seen something else. */
  isNews(subject: Named, { files }: Look): boolean {
    const last = this.lastLook(subject);
    return last !== undefined && last.digest !== digestOf(files);
  }

  /** The next difference is the user's own, and so is no news to them. */
  expectEdit({ id }: Named): void {
    this.edited.add(id);
  }

  noteLook(subject: Named, look: Look): void {
    const { id } = subject;
    const { base, tree, files } = look;
    const known = this.looks.get(id);
    if (base === undefined || tree === undefined || known?.last.tree === tree) return;
    const earlier = this.isNews(subject, look) && !this.edited.delete(id) ? known?.last : known?.earlier;
    this.looks.delete(id);
    this.looks.set(id, { last: { base, tree, digest: digestOf(files) }, earlier });
    void this.state.update('reviewLooks', [...this.looks].slice(-LOOKS_KEPT));
    this.onChange.emit();
  }

  /** A mark lasts until its file changes. */
  isViewed(change: string, file: ShownFile): boolean {
    return this.viewed.has(digestOf([file], change));
  }

  setViewed(change: string, file: ShownFile, isViewed: boolean): void {
    this.viewed[isViewed ? 'add' : 'delete'](digestOf([file], change));
    void this.state.update('viewedFiles', [...this.viewed].slice(-VIEWED_KEPT));
    this.marks++;
    this.onChange.emit();
  }
}
