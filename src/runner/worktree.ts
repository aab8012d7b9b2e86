import fs from 'node:fs/promises';
import path from 'node:path';
import { changedBy, undoInIndex, type ChangedPath } from '../changes/diff';
import { runCommands, setUpRefusal } from '../changes/isolation/commands';
import { environmentFor } from '../changes/isolation/environment';
import { keepUncommitted, keptFilesIn } from '../changes/kept-files';
import { worktreesIn } from '../changes/owner';
import { NAMELESS } from '../changes/repository';
import type { Display } from '../changes/script';
import { withTemporaryIndex } from '../changes/temporary-index';
import { Worktree } from '../changes/worktree';
import type { TurnJob } from '../remote/protocol';
import { describeLeaks } from '../remote/secrets';
import { PRIVATE_DIR } from '../store/layout';
import type { Environment } from '../system/child';
import { rename } from '../system/rename';
import type { JobPlace } from './job';

/** The worktree of one turn on a runner. It lies in the same place for each turn on a change, since agents file their conversations by that. */
export class TurnWorktree {
  readonly worktree: Worktree;
  private readonly keptFiles: string;
  /** What the controller has been sent last. */
  private sent: string;

  constructor(
    private readonly job: TurnJob,
    private readonly place: JobPlace,
  ) {
    const { repository } = place.project;
    const name = path.basename(job.change);
    this.worktree = new Worktree(repository, path.join(worktreesIn(repository.stateDir), name));
    this.keptFiles = path.join(keptFilesIn(repository.stateDir), name);
    this.sent = job.commit;
  }

  /** Checks it out and runs `setup`. Gives the environment for all that runs in it. */
  async prepare(port: number, signal: AbortSignal, display: Display): Promise<Environment> {
    const { worktree, job } = this;
    const { project, runnerName } = this.place;
    const { rules } = job;
    const { services, verifier } = project;
    await worktree.create(job.commit, rules.copy, signal, { forAgent: true });
    const runner = project.runnerFor(worktree, rules);
    const env = {
      ...(await environmentFor(worktree, rules, services, runner)),
      PORT: String(port),
      CADRE_RUNNER: runnerName,
    };
    let recipe = rules.setup === '' ? '' : undefined;
    const onReuse = (key: string): void => void (recipe = key);
    const place = {
      signal,
      display,
      services,
      runner,
      env,
      onReuse,
      installs: verifier.installs,
      isSetUpOnly: true,
    } as const;
    const failure = await runCommands(worktree, rules, place);
    if (failure) throw setUpRefusal(failure);
    await worktree.markSetUp(signal, recipe);
    await fs.mkdir(path.join(worktree.root, job.workdir), { recursive: true });
    return env;
  }

  /** Pushes its files, if they have changed. One that adds a secret stays on this machine, and `withheld` says so. */
  async send(): Promise<{ commit?: string; withheld?: string }> {
    const { worktree, job } = this;
    const { id, project, channel, secrets, lease } = this.place;
    const { git } = project.repository;
    const [written, base] = await Promise.all([worktree.tree({ isLikelyClean: true }), git.treeOf(job.commit)]);
    const leaks = await secrets.leaksBetween(git, base, written);
    await this.keep(leaks);
    const tree =
      leaks.length === 0
        ? written
        : await withTemporaryIndex(worktree.git, async (index) => {
            await index.text('read-tree', written);
            await undoInIndex(index, leaks);
            return index.text('write-tree');
          });
    if (tree !== (await git.treeOf(this.sent))) {
      const commit = await git.with(NAMELESS).commit(tree, [job.commit], `Work in progress, by ${lease.holder}`);
      channel.pushed.push(commit);
      await project.exchange.send(id, commit, { hasLfs: job.hasLfs, signal: lease.lost });
      this.sent = commit;
    }
    return {
      commit: this.sent === job.commit ? undefined : this.sent,
      withheld:
        leaks.length === 0
          ? undefined
          : `Not all of its work was sent back, because ${describeLeaks(leaks)}. That stays in ${this.keptFiles} for seven days. Do the work without the secret.`,
    };
  }

  /** Keeps what the agent wrote and git does not commit, and says where. */
  async keepIgnored(): Promise<string | undefined> {
    const { worktree, sent, job } = this;
    if (sent !== job.commit) await worktree.git.text('read-tree', sent);
    return keepUncommitted(worktree, job.commit, this.keptFiles);
  }

  /** Keeps the files that it has changed, because they have not reached the controller. Says where, if there are any. */
  async rescue(): Promise<string | undefined> {
    const { worktree, job, keptFiles } = this;
    if (!worktree.isSetUp) return undefined;
    try {
      const files = await changedBy(worktree.git, 'diff-tree', job.commit, await worktree.tree());
      if (files.length === 0) return undefined;
      await this.keep(files);
    } catch {
      // Git cannot read it, so all of it is kept.
      await fs.mkdir(keptFiles, PRIVATE_DIR);
      await rename(worktree.root, path.join(keptFiles, this.place.lease.holder));
    }
    await worktree.retire();
    return `The files that it has changed stay in ${keptFiles} for seven days.`;
  }

  async remove(): Promise<void> {
    await this.place.project.verifier.installs.release(this.worktree);
    await this.worktree.remove();
  }

  private async keep(files: ChangedPath[]): Promise<void> {
    for (const { path: file, new: now } of files) {
      const [from, to] = [path.join(this.worktree.root, file), path.join(this.keptFiles, file)];
      if (now) await fs.cp(from, to, { recursive: true, verbatimSymlinks: true });
    }
  }
}
