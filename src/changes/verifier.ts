import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Refusal } from '../operations/refusal';
import type { Environment } from '../system/child';
import { isInside } from '../system/paths';
import { TextTail } from '../system/text-tail';
import type { Confiner } from './confiner';
import { runCommands, type Failure, type Watcher } from './isolation/commands';
import type { Runner } from './isolation/confined';
import { environmentFor } from './isolation/environment';
import { worktreesIn } from './owner';
import { freePort } from './ports';
import type { Repository } from './repository';
import { readable, type Display } from './script';
import type { LandingServices } from './services';
import type { Rules } from './state';
import { SCRATCH, scratchPath, Worktree } from './worktree';

export type { Failure, Watcher };

const REMEMBERED = 1000;
const EVIDENCE_LENGTH = 2000;

/** What shows that a commit has passed. `output` is the end of what the last command printed. */
export interface Evidence {
  commands: string[];
  output: string;
  seconds: number;
}

/** A worktree that holds nobody's work, and how commands run in it. */
export interface Scratch {
  worktree: Worktree;
  env: Environment;
  runner: Runner;
}

/** Runs the user's tests on a commit, each time in a new worktree, so that nothing left from another run can help it pass. */
export class Verifier {
  /** By tree and rules. */
  private readonly passed = new Map<string, Evidence>();

  constructor(
    private readonly repository: Repository,
    private readonly services: LandingServices,
    private readonly confiner: Confiner,
    private readonly isPortTaken: (port: number) => boolean,
  ) {}

  /** A tree that has passed is not tested again. A failure may be a fluke, so it is never remembered. */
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
    return this.confiner.orOutside(rules, signal, attempt, (base, under) => this.verify(base, under, { signal }));
  }

  /** For a commit that has just passed. */
  async evidenceOf(commit: string, rules: Rules): Promise<Evidence | undefined> {
    return this.passed.get(await this.keyOf(commit, rules));
  }

  /** Removes the scratch worktrees of a controller that was killed. Call it before any test runs. */
  async clearUp(): Promise<void> {
    const place = worktreesIn(this.services.stateDir);
    const names = fs.existsSync(place) ? await fs.promises.readdir(place) : [];
    for (const name of names.filter((each) => each.startsWith(SCRATCH)))
      await new Worktree(this.repository, path.join(place, name)).remove();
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
      const runner = this.confiner.runnerFor(scratch, rules, watcher.signal);
      const env = {
        ...(await environmentFor(scratch, rules, services, runner)),
        PORT: String(await freePort(this.isPortTaken)),
      };
      return await work({ worktree: scratch, env, runner });
    } catch (error) {
      if (error instanceof Refusal) return { evidence: '', advice: error.message };
      throw error;
    } finally {
      await scratch.remove();
      if (outside !== undefined) await fs.promises.rm(outside, { recursive: true, force: true });
    }
  }

  private async verify(commit: string, rules: Rules, watcher: Watcher): Promise<Failure | undefined> {
    const key = await this.keyOf(commit, rules);
    if (this.passed.has(key)) return undefined;
    const result = await this.run(commit, rules, watcher);
    if ('evidence' in result) return result;
    this.passed.set(key, result);
    const [oldest = ''] = this.passed.keys();
    if (this.passed.size > REMEMBERED) this.passed.delete(oldest);
    return undefined;
  }

  private async keyOf(commit: string, rules: Rules): Promise<string> {
    const isConfined = this.confiner.confinementOf(rules) !== undefined;
    return JSON.stringify([
      await this.repository.git.treeOf(commit),
      rules.setup,
      rules.verify,
      rules.copy,
      isConfined,
    ]);
  }

  private run(commit: string, rules: Rules, { signal, display: shown }: Watcher): Promise<Failure | Evidence> {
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
      const failure = await runCommands(worktree, rules, { signal, display, services: this.services, env, runner });
      const output = readable(tail.text)
        .replaceAll(worktree.folder + path.sep, '')
        .slice(-EVIDENCE_LENGTH)
        .trim();
      return failure ?? { commands: rules.verify, output, seconds: (Date.now() - began) / 1000 };
    });
  }
}
