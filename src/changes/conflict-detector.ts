import { isDeepStrictEqual } from 'node:util';
import { changedBy, countFiles } from './diff';
import { GitError } from './git';
import { merge } from './merge';
import type { ChangeWorkspace } from './workspace';

interface Sight {
  /** Its base and its tree. */
  revision: string;
  /** The sealed commit that it was looked at after. */
  head: string;
  commit: string;
  paths: Set<string>;
  /** Fewer than its paths, if it renames any. */
  files: number;
}

interface Conflict {
  /** The other change. */
  change: string;
  files: string[];
}

/** Looks at work that is not committed yet, and finds the changes that would conflict with each other. */
export class ConflictDetector {
  private readonly sights = new Map<string, Sight>();
  private conflicts = new Map<string, Conflict[]>();
  /** The conflicts of two commits. */
  private merges = new Map<string, string[]>();

  conflictsOf(id: string): Conflict[] {
    return this.conflicts.get(id) ?? [];
  }

  /** What was last seen of a change, unless it has been sealed since. */
  sightOf({ id, head }: { id: string; head: string }): Sight | undefined {
    const sight = this.sights.get(id);
    return sight?.head === head ? sight : undefined;
  }

  /** Looks at these, and forgets all others. Gives the ids of the changes that look different now. */
  async round(workspaces: ChangeWorkspace[]): Promise<string[]> {
    const changed = new Set<string>();
    for (const id of this.sights.keys()) if (!workspaces.some(({ change }) => change.id === id)) this.sights.delete(id);
    for (const workspace of workspaces) {
      try {
        if (await this.look(workspace)) changed.add(workspace.change.id);
      } catch (error) {
        // A file may vanish while git reads it. The next round looks again.
        if (!(error instanceof GitError)) throw error;
      }
    }
    const before = this.conflicts;
    this.conflicts = await this.findConflicts(workspaces);
    for (const id of [...before.keys(), ...this.conflicts.keys()])
      if (!isDeepStrictEqual(before.get(id), this.conflicts.get(id))) changed.add(id);
    return [...changed];
  }

  private async look(workspace: ChangeWorkspace): Promise<boolean> {
    const { id, head, status } = workspace.change;
    const known = this.sightOf(workspace.change);
    if (known && status !== 'working') return false;
    const { aside } = workspace.shared.repository;
    const { base, tree, parents } = await workspace.look();
    const revision = `${base} ${tree}`;
    if (known?.revision === revision) return false;
    const [commit, changed] = await Promise.all([
      aside.commit(tree, parents, 'look'),
      changedBy(aside, 'diff-tree', base, tree),
    ]);
    const files = await countFiles(aside, base, tree, changed);
    this.sights.set(id, { revision, head, commit, files, paths: new Set(changed.map(({ path }) => path)) });
    return true;
  }

  private async findConflicts(workspaces: ChangeWorkspace[]): Promise<Map<string, Conflict[]>> {
    const conflicts = new Map<string, Conflict[]>();
    const merges = new Map<string, string[]>();
    const seen = workspaces.flatMap(({ change, shared }) => {
      const sight = this.sights.get(change.id);
      return sight
        ? { ...sight, id: change.id, task: change.rival?.contest ?? change.id, aside: shared.repository.aside }
        : [];
    });
    for (const [at, one] of seen.entries()) {
      for (const other of seen.slice(at + 1)) {
        const isShared = (file: string): boolean => one.paths.has(file) && other.paths.has(file);
        // Of several attempts at one task, only one lands.
        if (one.task === other.task || ![...one.paths].some(isShared)) continue;
        const pair = `${one.commit} ${other.commit}`;
        // A conflict elsewhere is with work that one of them has only caught up with.
        const files =
          this.merges.get(pair) ?? (await merge(one.aside, one.commit, other.commit)).conflicts.filter(isShared);
        merges.set(pair, files);
        if (files.length === 0) continue;
        conflicts.set(one.id, [...(conflicts.get(one.id) ?? []), { change: other.id, files }]);
        conflicts.set(other.id, [...(conflicts.get(other.id) ?? []), { change: one.id, files }]);
      }
    }
    this.merges = merges;
    return conflicts;
  }
}
