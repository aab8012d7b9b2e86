import fs from 'node:fs';
import path from 'node:path';
import type { LandingServices } from './services';
import { worktreesIn } from './owner';
import { freePort } from './ports';
import type { Repository } from './repository';
import { runScript, type Display } from './script';
import type { Rules } from './state';
import { SCRATCH, scratchPath, Worktree } from './worktree';

const REMEMBERED = 1000;

export interface Watcher {
  signal: AbortSignal;
  display?: Display;
}

/** Runs the user's tests on a commit, each time in a new worktree, so that nothing left from another run can help it pass. */
export class Verifier {
  /** By tree and rules: the evidence of a failure, or nothing for a pass. */
  private readonly known = new Map<string, string | undefined>();

  constructor(
    private readonly repository: Repository,
    private readonly services: LandingServices,
    private readonly isPortTaken: (port: number) => boolean,
  ) {}

  /** The evidence, if it fails. A tree that has passed is not tested again. A failure may be a fluke, so it is, unless `once`. */
  async failureOf(commit: string, rules: Rules, watcher: Watcher, { once = false } = {}): Promise<string | undefined> {
    const { setup, verify, copy } = rules;
    if (verify.length === 0) return undefined;
    const key = JSON.stringify([await this.repository.git.treeOf(commit), setup, verify, copy]);
    if (this.known.has(key) && (once || this.known.get(key) === undefined)) return this.known.get(key);
    const failure = await this.run(commit, rules, watcher);
    this.known.set(key, failure);
    const [oldest = ''] = this.known.keys();
    if (this.known.size > REMEMBERED) this.known.delete(oldest);
    return failure;
  }

  /** Removes the scratch worktrees of a controller that was killed. Call it before any test runs. */
  async clearUp(): Promise<void> {
    const place = worktreesIn(this.services.stateDir);
    const names = fs.existsSync(place) ? await fs.promises.readdir(place) : [];
    for (const name of names.filter((each) => each.startsWith(SCRATCH)))
      await new Worktree(this.repository, path.join(place, name)).remove();
  }

  private async run(commit: string, { setup, verify, copy }: Rules, watcher: Watcher): Promise<string | undefined> {
    const { services } = this;
    const scratch = new Worktree(this.repository, scratchPath(worktreesIn(services.stateDir)));
    try {
      await scratch.create(commit, copy);
      const env = { ...(await services.environment()), PORT: String(await freePort(this.isPortTaken)) };
      const { timeoutSeconds } = services.settings.current.landing;
      const place = { ...watcher, processes: services.processes, cwd: scratch.folder, env, timeoutSeconds };
      for (const line of [setup, ...verify].filter(Boolean)) {
        const failure = await runScript(line, place);
        // Paths in the evidence must not lead the author to a folder that is gone.
        if (failure !== undefined) return failure.replaceAll(scratch.folder + path.sep, '');
      }
      return undefined;
    } finally {
      await scratch.remove();
    }
  }
}
