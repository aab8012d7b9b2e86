import { isDeepStrictEqual } from 'node:util';
import { changedBy, countFiles, diff } from './diff';
import { GitError, type Git } from './git';
import { merge } from './merge';
import { withTemporaryObjects } from './repository';
import type { ChangeWorkspace } from './workspace';

interface Sight {
  /** Its base and its tree. */
  revision: string;
  /** The sealed commit that it was looked at after. */
  head: string;
  paths: Set<string>;
  /** Fewer than its paths, if it renames any. */
  files: number;
}

/** A change as one round sees it. */
interface Seen extends Sight {
  id: string;
  /** The same for several attempts at one task, of which only one lands. */
  task: string;
  /** It is made when it is first needed, and lasts only for the round. */
  commit: () => Promise<string>;
}

interface Conflict {
  /** The other change. */
  change: string;
  files: string[];
}

/** Looks at work that is not committed yet, and finds the changes that would conflict with each other. */
export class ConflictDetector {
  private sights = new Map<string, Sight>();
  private conflicts = new Map<string, Conflict[]>();
  /** The conflicts of two revisions. */
  private merges = new Map<string, string[]>();

  conflictsOf(id: string): Conflict[] {
    return this.conflicts.get(id) ?? [];
  }

  /** What was last seen of a change, unless it has been sealed since. */
  sightOf({ id, head }: { id: string; head: string }): Sight | undefined {
    const sight = this.sights.get(id);
    return sight?.head === head ? sight : undefined;
  }

  /**
   * Checks these changes, and forgets all others. Returns the ids of those whose state has changed. It leaves no git
   * object behind.
   */
  async round(workspaces: ChangeWorkspace[]): Promise<string[]> {
    const { sights, conflicts } = this;
    const repository = workspaces[0]?.shared.repository;
    if (repository) {
      await withTemporaryObjects(repository, async (git) => {
        const seen: Seen[] = [];
        for (const workspace of workspaces) seen.push(...(await this.look(workspace, git).catch(unlessGitFailed)));
        this.conflicts = await this.findConflicts(seen, git);
        this.sights = new Map(
          seen.map(({ id, revision, head, paths, files }) => [id, { revision, head, paths, files }]),
        );
      });
    } else [this.sights, this.conflicts] = [new Map<string, Sight>(), new Map<string, Conflict[]>()];
    const isDifferent = (id: string): boolean =>
      (this.sights.has(id) && sights.get(id)?.revision !== this.sights.get(id)?.revision) ||
      !isDeepStrictEqual(conflicts.get(id), this.conflicts.get(id));
    return [...new Set([...this.sights.keys(), ...conflicts.keys()])].filter(isDifferent);
  }

  private async look(workspace: ChangeWorkspace, git: Git): Promise<Seen[]> {
    const { change, shared } = workspace;
    const { id, head } = change;
    const task = change.rival?.contest ?? id;
    const own = shared.repository.git;
    const sealed = { base: change.base, tree: await own.treeOf(head), parents: [head] };
    const { base, tree, parents } = change.status === 'working' ? await workspace.look(git) : sealed;
    const isSealed = tree === sealed.tree && base === sealed.base && String(parents) === head;
    let made: Promise<string> | undefined;
    const commit = (): Promise<string> =>
      (made ??= isSealed ? Promise.resolve(head) : git.commit(tree, parents, 'look'));
    const [known, revision] = [this.sightOf(change), `${base} ${tree}`];
    if (known?.revision === revision) return [{ ...known, id, task, commit }];
    // Of a sealed change, the checks have asked for this very diff.
    const changed = await (isSealed ? diff(own, base, head) : changedBy(git, 'diff-tree', base, tree));
    const files = await countFiles(git, base, tree, changed);
    return [{ id, task, revision, head, commit, files, paths: new Set(changed.map(({ path }) => path)) }];
  }

  private async findConflicts(seen: Seen[], git: Git): Promise<Map<string, Conflict[]>> {
    const conflicts = new Map<string, Conflict[]>();
    const merges = new Map<string, string[]>();
    for (const [at, one] of seen.entries()) {
      for (const other of seen.slice(at + 1)) {
        const isShared = (file: string): boolean => one.paths.has(file) && other.paths.has(file);
        if (one.task === other.task || ![...one.paths].some(isShared)) continue;
        const pair = `${one.head} ${one.revision} ${other.head} ${other.revision}`;
        // A conflict elsewhere is with work that one of them has only caught up with.
        const files =
          this.merges.get(pair) ??
          (await merge(git, await one.commit(), await other.commit())).conflicts.filter(isShared);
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

/** A file may vanish while git reads it. The next round looks again. */
function unlessGitFailed(error: unknown): [] {
  if (error instanceof GitError) return [];
  throw error;
}
