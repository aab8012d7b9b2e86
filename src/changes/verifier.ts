import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import QuickLRU from 'quick-lru';
import { Refusal } from '../operations/refusal';
import type { Environment } from '../system/child';
import { isInside } from '../system/paths';
import { unlessBusy } from '../system/rename';
import { TextTail } from '../system/text-tail';
import type { Confiner } from './confiner';
import { Installs } from './installs/installs';
import { runCommands, type Failure, type Watcher } from './isolation/commands';
import type { Runner } from './isolation/confined';
import { environmentFor } from './isolation/environment';
import { SCRATCH, worktreesIn } from './owner';
import { freePort } from './ports';
import type { Repository } from './repository';
import { readable, type Display } from './script';
import type { CommandServices } from './services';
import type { Rules } from './state';
import { scratchPath, Worktree } from './worktree';

export type { Failure, Watcher };

const REMEMBERED = 500;
const EVIDENCE_LENGTH = 2000;

/** What shows that a commit has passed. `output` is the end of what the last command printed. */
export interface Evidence {
  commands: string[];
  /** The line that ran before them. */
  setup?: string;
  output: string;
  seconds: number;
}

/** A worktree that holds nobody's work, and how commands run in it. */
export interface Scratch {
  worktree: Worktree;
  env: Environment;
  runner: Runner;
}

interface Surroundings {
  confiner: Pick<Confiner, 'confinementOf' | 'runnerFor' | 'orOutside'>;
  isPortTaken: (port: number) => boolean;
  inBackground: (work: (signal: AbortSignal) => Promise<unknown>) => void;
  /** Gives the result if the tests are to run on another machine. */
  elsewhere?: (commit: string, rules: Rules, watcher: Watcher) => Promise<Failure | Evidence | undefined>;
}

/** Runs the user's tests on a commit, each time in a new worktree, so that nothing left from another run can help it pass. */
export class Verifier {
  /** By tree and rules. */
  private readonly passed = new QuickLRU<string, Evidence>({ maxSize: REMEMBERED });
  /** Only so that a flaky test is noticed. */
  private readonly failed = new QuickLRU<string, string>({ maxSize: REMEMBERED });

  readonly installs: Installs;

  constructor(
    private readonly repository: Repository,
    private readonly services: CommandServices,
    private readonly around: Surroundings,
  ) {
    const { confiner, inBackground } = around;
    this.installs = new Installs({
      ...{ repository, services, inBackground },
      isConfined: (rules) => confiner.confinementOf(rules) !== undefined,
      setUp: (commit, rules, watcher, keep) =>
        this.inScratch(commit, rules, watcher, async ({ worktree, env, runner }) => {
          const failure = await runCommands(worktree, rules, { ...watcher, services, env, runner, isSetUpOnly: true });
          if (!failure) await keep(worktree);
          return failure;
        }),
    });
  }

  /** A tree that has passed is not tested again. A failure may be a fluke, so it is tested again. */
  async failureOf(commit: string, rules: Rules, watcher: Watcher): Promise<Failure | undefined> {
    if (rules.verify.length === 0) return undefined;
    return this.orOutside(rules, watcher.signal, () => this.verify(commit, rules, watcher));
  }

  /** As `Confiner.orOutside`. */
  orOutside<T extends object | undefined>(
    rules: Rules,
    signal: AbortSignal,
    attempt: () => Promise<T | Failure>,
  ): Promise<T | Failure> {
    return this.around.confiner.orOutside(rules, signal, attempt, (base, under) =>
      this.verify(base, under, { signal }),
    );
  }

  /** Nothing unless the commit is known to have passed. */
  async evidenceOf(commit: string, rules: Rules): Promise<Evidence | undefined> {
    return this.passed.get(await this.keyOf(commit, rules));
  }

  /** Takes stored evidence, which may be from an earlier process, as if the commit had just passed. */
  async recall(commit: string, rules: Rules, evidence: Evidence): Promise<void> {
    if (evidence.setup === rules.setup && isDeepStrictEqual(evidence.commands, rules.verify))
      this.passed.set(await this.keyOf(commit, rules), evidence);
  }

  /** Removes the scratch worktrees of a controller that was killed, and old installs. Call it before any test runs. */
  async clearUp(): Promise<void> {
    const place = worktreesIn(this.services.stateDir);
    const names = fs.existsSync(place) ? await fs.promises.readdir(place) : [];
    for (const name of names.filter((each) => each.startsWith(SCRATCH)))
      await new Worktree(this.repository, path.join(place, name)).remove();
    await this.installs.expire();
  }

  /** Lends `work` a new worktree of a commit. One that cannot be kept apart from the user's checkout is a failure. */
  async inScratch<T>(
    commit: string,
    rules: Rules,
    watcher: Watcher,
    work: (scratch: Scratch) => Promise<T>,
  ): Promise<T | Failure> {
    const { services, repository } = this;
    const usual = worktreesIn(services.stateDir);
    // Tools look in parent folders for packages and settings, and from under the checkout they would find the user's.
    const outside = isInside(repository.root, usual)
      ? await fs.promises.mkdtemp(path.join(os.tmpdir(), 'cadre-'))
      : undefined;
    const scratch = new Worktree(repository, scratchPath(outside ?? usual));
    try {
      await scratch.create(commit, rules.copy, watcher.signal);
      const runner = this.around.confiner.runnerFor(scratch, rules, watcher.signal);
      const env = {
        ...(await environmentFor(scratch, rules, services, runner)),
        PORT: String(await freePort(this.around.isPortTaken)),
      };
      return await work({ worktree: scratch, env, runner });
    } catch (error) {
      if (error instanceof Refusal) return { evidence: '', advice: error.message };
      throw error;
    } finally {
      await this.installs.release(scratch);
      // Deleting what was installed takes long, and the next verification need not wait for it.
      await scratch.remove(
        outside === undefined && rules.setupInputs.length > 0 ? this.around.inBackground : undefined,
      );
      if (outside !== undefined) await unlessBusy(fs.promises.rm(outside, { recursive: true, force: true }));
    }
  }

  private async verify(commit: string, rules: Rules, watcher: Watcher): Promise<Failure | undefined> {
    const key = await this.keyOf(commit, rules);
    if (this.passed.has(key)) return undefined;
    const result = (await this.around.elsewhere?.(commit, rules, watcher)) ?? (await this.run(commit, rules, watcher));
    if ('evidence' in result) {
      if (result.advice === undefined) this.failed.set(key, result.evidence);
      return result;
    }
    this.passed.set(key, result);
    const earlier = this.failed.get(key);
    if (earlier !== undefined) await watcher.onFlaky?.(earlier);
    return undefined;
  }

  private async keyOf(commit: string, rules: Rules): Promise<string> {
    const isConfined = this.around.confiner.confinementOf(rules) !== undefined;
    return JSON.stringify([
      await this.repository.git.treeOf(commit),
      rules.setup,
      rules.setupInputs,
      rules.verify,
      rules.copy,
      isConfined,
    ]);
  }

  /** Runs them here, whatever is known of the commit. */
  run(commit: string, rules: Rules, { signal, display: shown }: Watcher): Promise<Failure | Evidence> {
    const began = Date.now();
    let tail = new TextTail(2 * EVIDENCE_LENGTH);
    const display: Display = {
      announce(line) {
        tail = new TextTail(2 * EVIDENCE_LENGTH);
        shown?.announce(line);
      },
      print(text) {
        tail.add(text);
        shown?.print(text);
      },
    };
    return this.inScratch(commit, rules, { signal }, async ({ worktree, env, runner }) => {
      const failure = await runCommands(worktree, rules, {
        signal,
        display,
        services: this.services,
        installs: this.installs,
        env,
        runner,
      });
      const output = readable(tail.text)
        .replaceAll(worktree.folder + path.sep, '')
        .slice(-EVIDENCE_LENGTH)
        .trim();
      return failure ?? { commands: rules.verify, setup: rules.setup, output, seconds: (Date.now() - began) / 1000 };
    });
  }
}
