import fs from 'node:fs/promises';
import path from 'node:path';
import QuickLRU from 'quick-lru';
import { Git } from '../changes/git';
import { confinedRunner, type Runner } from '../changes/isolation/confined';
import { expireKeptFiles } from '../changes/kept-files';
import { worktreesIn } from '../changes/owner';
import { findRepository, type Repository } from '../changes/repository';
import type { CommandServices } from '../changes/services';
import type { Rules } from '../changes/state';
import { Verifier } from '../changes/verifier';
import type { Worktree } from '../changes/worktree';
import { Refusal } from '../operations/refusal';
import { Exchange } from '../remote/exchange';
import type { Job } from '../remote/protocol';
import { unlessMissing } from '../store/files';
import { PRIVATE_DIR } from '../store/layout';
import { Admission } from '../system/admission';
import { Deferred } from '../system/deferred';
import type { Disposable } from '../system/disposable';
import type { Machine } from './machine';

const DAY_MS = 86_400_000;
const KEPT_MS = 14 * DAY_MS;
const LATEST = 'refs/heads/latest';

export interface Arrival {
  id: string;
  job: Job;
  signal: AbortSignal;
}

/** Deletes what lies in `folder` and has not been used for two weeks. */
export async function expireUnused(folder: string): Promise<void> {
  for (const name of await unlessMissing(fs.readdir(folder), [])) {
    const entry = path.join(folder, name);
    if (Date.now() - (await fs.stat(entry)).mtimeMs > KEPT_MS) await fs.rm(entry, { recursive: true, force: true });
  }
}

/**
 * A runner's copy of one controller's repository. Its checkout has no file of the project, and stands in for the user's: what
 * lies there is what `landing.copy` can name.
 */
export class Project {
  /** For each sandboxed job, what decides on a host that is not listed. Its key is the `id` of the job's confinement. */
  readonly hostDeciders = new Map<string, (host: string) => Promise<boolean>>();
  readonly ports = new Set<number>();
  /** By change, what settles when the worktree of its latest turn is gone. */
  private readonly turns = new Map<string, Promise<void>>();
  private readonly background = new Set<Promise<unknown>>();
  readonly verifier: Verifier;
  private tidiedAt = 0;
  private readonly fetching = new Admission();
  private readonly present = new QuickLRU<string, true>({ maxSize: 1000 });

  static async open(
    machine: Machine,
    { id, job, signal }: Arrival,
    { copyFrom, closing }: { copyFrom?: string; closing: AbortSignal },
  ): Promise<Project> {
    const stateDir = path.join(machine.stateDir, 'projects', job.project.replace(/[^\w-]/g, '_'));
    const root = path.join(stateDir, 'checkout');
    const folder = path.join(root, job.prefix);
    // Whatever an earlier runner was killed in the middle of has started again elsewhere.
    const rubbish = (await unlessMissing(fs.readdir(root), [])).map((name) =>
      name === '.git' ? '.git/worktrees' : name,
    );
    for (const each of [worktreesIn(stateDir), ...rubbish.map((name) => path.join(root, name))])
      await fs.rm(each, { recursive: true, force: true });
    await Promise.all([folder, worktreesIn(stateDir)].map((each) => fs.mkdir(each, PRIVATE_DIR)));
    if (copyFrom !== undefined)
      await fs.cp(copyFrom, folder, {
        recursive: true,
        preserveTimestamps: true,
        filter: (file) => path.basename(file) !== '.git',
      });
    await fs.writeFile(path.join(root, '.gitignore'), '*\n');

    const git = Git.in(root, await machine.environment());
    await git.text('init', '-q', '-b', 'latest', `--object-format=${job.commit.length > 40 ? 'sha256' : 'sha1'}`);
    const { gitRemote } = machine.settings.current.remote;
    const exchange = new Exchange(git, gitRemote, closing, (trouble) => trouble && machine.host.log(trouble));
    await exchange.fetch(id, job.commit, { hasLfs: job.hasLfs, signal, into: LATEST });
    const repository = await findRepository(folder, stateDir, () => machine.environment(), machine.processes);
    if (typeof repository === 'string') throw new Refusal(`It cannot use worktrees, since ${repository}.`);
    // Forking the runner itself is slow, and whatever a killed command leaves of a worktree is deleted above.
    const guarded = { ...repository, git: repository.git.through(machine.processes) };
    const project = new Project(machine, guarded, exchange, closing);
    project.present.set(job.commit, true);
    return project;
  }

  private constructor(
    private readonly machine: Machine,
    readonly repository: Repository,
    readonly exchange: Exchange,
    private readonly closing: AbortSignal,
  ) {
    this.verifier = new Verifier(repository, this.services, {
      confiner: {
        confinementOf: ({ confinement }) => confinement,
        runnerFor: (worktree, rules) => this.runnerFor(worktree, rules),
        // Only the controller can ask a person to run them outside.
        orOutside: (_rules, _signal, attempt) => attempt(),
      },
      isPortTaken: (port) => this.ports.has(port),
      inBackground: (work) => this.inBackground(work),
    });
  }

  get services(): CommandServices {
    const { machine } = this;
    return {
      stateDir: this.repository.stateDir,
      settings: machine.settings,
      processes: machine.processes,
      clock: machine.clock,
      environment: () => machine.environment(),
      onError: (error) => machine.onError(error),
    };
  }

  async fetch({ id, job: { commit, hasLfs }, signal }: Arrival): Promise<void> {
    await fs.utimes(this.repository.stateDir, new Date(), new Date());
    this.tidyDaily();
    if (this.present.has(commit)) return;
    await this.fetching.run(async () => {
      if (!this.present.has(commit)) await this.exchange.fetch(id, commit, { hasLfs, signal, into: LATEST });
      this.present.set(commit, true);
    }, signal);
  }

  /** Waits until no other turn has this change's worktree, and keeps that and the port until it is disposed. */
  async turnOn(change: string, port: number): Promise<Disposable> {
    const { turns, ports } = this;
    const [earlier, over] = [turns.get(change), new Deferred()];
    turns.set(change, over.promise);
    ports.add(port);
    await earlier;
    return {
      dispose() {
        if (turns.get(change) === over.promise) turns.delete(change);
        ports.delete(port);
        over.resolve();
      },
    };
  }

  inBackground(work: (signal: AbortSignal) => Promise<unknown>): void {
    const { closing, machine, background } = this;
    const done = work(closing)
      .catch((error: unknown) => closing.aborted || machine.onError(error))
      .finally(() => background.delete(done));
    background.add(done);
  }

  /** Resolves when all work in the background has ended. */
  async settled(): Promise<void> {
    while (this.background.size > 0) await Promise.all(this.background);
  }

  private tidyDaily(): void {
    const { stateDir, git } = this.repository;
    if (Date.now() - this.tidiedAt < DAY_MS) return;
    this.tidiedAt = Date.now();
    this.inBackground(async (signal) => {
      await Promise.all([expireKeptFiles(stateDir, () => false), expireUnused(path.join(stateDir, 'agents'))]);
      await git.until(signal).text('-c', 'gc.auto=6700', '-c', 'gc.autoDetach=false', 'gc', '--auto', '--quiet');
    });
  }

  runnerFor(worktree: Worktree, { confinement }: Rules): Runner {
    const { processes, sandboxes } = this.machine;
    if (!confinement) return { isConfined: false, spawn: (launch) => processes.spawn(launch) };
    return confinedRunner(
      worktree,
      sandboxes,
      async (host) => (await this.hostDeciders.get(confinement.id)?.(host)) ?? false,
    );
  }
}
