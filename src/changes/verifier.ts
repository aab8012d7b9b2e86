import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Refusal } from '../operations/refusal';
import { isInside } from '../system/paths';
import { runCommands, type Failure, type Watcher } from './isolation/commands';
import { environmentFor } from './isolation/environment';
import { worktreesIn } from './owner';
import { freePort } from './ports';
import type { Repository } from './repository';
import type { LandingServices } from './services';
import type { Rules } from './state';
import { SCRATCH, scratchPath, Worktree } from './worktree';

export type { Failure, Watcher };

const REMEMBERED = 1000;

/** Runs the user's tests on a commit, each time in a new worktree, so that nothing left from another run can help it pass. */
export class Verifier {
  /** By tree and rules. */
  private readonly passed = new Set<string>();

  constructor(
    private readonly repository: Repository,
    private readonly services: LandingServices,
    private readonly isPortTaken: (port: number) => boolean,
  ) {}

  /** A tree that has passed is not tested again. A failure may be a fluke, so it is never remembered. */
  async failureOf(commit: string, rules: Rules, watcher: Watcher): Promise<Failure | undefined> {
    const { setup, verify, copy } = rules;
    if (verify.length === 0) return undefined;
    const key = JSON.stringify([await this.repository.git.treeOf(commit), setup, verify, copy]);
    if (this.passed.has(key)) return undefined;
    const failure = await this.run(commit, rules, watcher);
    if (!failure) this.passed.add(key);
    const [oldest = ''] = this.passed;
    if (this.passed.size > REMEMBERED) this.passed.delete(oldest);
    return failure;
  }

  /** Removes the scratch worktrees of a controller that was killed. Call it before any test runs. */
  async clearUp(): Promise<void> {
    const place = worktreesIn(this.services.stateDir);
    const names = fs.existsSync(place) ? await fs.promises.readdir(place) : [];
    for (const name of names.filter((each) => each.startsWith(SCRATCH)))
      await new Worktree(this.repository, path.join(place, name)).remove();
  }

  private async run(commit: string, rules: Rules, watcher: Watcher): Promise<Failure | undefined> {
    const { services, repository } = this;
    const usual = worktreesIn(services.stateDir);
    // Tools look in parent folders for packages and settings, and from under the checkout they would find the user's.
    const outside = isInside(repository.root, usual)
      ? await fs.promises.mkdtemp(path.join(os.tmpdir(), 'cadre-'))
      : undefined;
    const scratch = new Worktree(repository, scratchPath(outside ?? usual));
    try {
      await scratch.create(commit, rules.copy, watcher.signal);
      const env = {
        ...(await environmentFor(scratch, rules, services)),
        PORT: String(await freePort(this.isPortTaken)),
      };
      return await runCommands(scratch, rules, { ...watcher, services, env });
    } catch (error) {
      if (error instanceof Refusal) return { evidence: '', advice: error.message };
      throw error;
    } finally {
      await scratch.remove();
      if (outside !== undefined) await fs.promises.rm(outside, { recursive: true, force: true });
    }
  }
}
