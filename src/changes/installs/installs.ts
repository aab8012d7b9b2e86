import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../store/files';
import { findProgram } from '../../system/find-program';
import { realPath } from '../../system/paths';
import type { Failure, Watcher } from '../isolation/commands';
import { ignoredFiles } from '../isolation/copies';
import type { Repository } from '../repository';
import type { CommandServices } from '../services';
import type { Rules } from '../state';
import type { Worktree } from '../worktree';
import { erase } from './folders';
import { Install, UNFINISHED, type Manifest } from './install';
import { outputIn } from './output';
import { installOf, isUntouched, noteInstall } from './untouched';

/** How many of the most recently used installs are kept, and for how long after their last use. */
const KEPT = 3;
const KEPT_MS = 14 * 86_400_000;
/** What an install was compiled for, whatever its line names. */
const RUNTIMES = ['node', 'python3'];

interface Context {
  repository: Repository;
  services: CommandServices;
  isConfined(rules: Rules): boolean;
  /** Runs `setup` in a new worktree of a commit, and then `keep` on that. */
  setUp(
    commit: string,
    rules: Rules,
    watcher: Watcher,
    keep: (worktree: Worktree) => Promise<void>,
  ): Promise<Failure | undefined>;
  inBackground(work: (signal: AbortSignal) => Promise<unknown>): void;
}

/** Where an install is made. */
interface Origin {
  commit: string;
  rules: Rules;
}

function installsIn(stateDir: string): string {
  return path.join(stateDir, 'installs');
}

/**
 * Runs `setup` once for each version of `landing.setupInputs`, in a worktree that no agent uses, and copies its output.
 */
export class Installs {
  private readonly known = new Map<string, Install>();

  constructor(private readonly context: Context) {}

  /** Gives a new worktree the output of `setup`. Gives nothing if `setup` has to run there. */
  async provide(worktree: Worktree, rules: Rules, watcher: Watcher): Promise<Failure | { key: string } | undefined> {
    const { repository } = this.context;
    const { signal, display } = watcher;
    const head = await worktree.head();
    const inputs = rules.setupInputs.length > 0 ? await this.inputsAt(head, rules) : [];
    if (inputs.length === 0) return undefined;
    const origin = await this.originOf(head, inputs, rules);
    const copied = await ignoredFiles(repository, rules.copy);
    const key = await this.keyOf(inputs, copied, origin.rules);
    const install = this.installFor(key);
    const paths = inputs.map((input) => input.path);
    return this.using(install, async () => {
      // So that the queue shows what it waits for, and notices if that hangs.
      if (!install.lock.isFree && !(await install.read())) display?.announce(rules.setup);
      const { failure, output } = await install.lock.run(
        () => this.readOrBuild(install, origin, paths, watcher),
        signal,
      );
      if (failure) return failure;
      if (!output || 'reason' in output) {
        display?.print(`The output of \`setup\` is not reused, because ${output?.reason ?? 'it is gone'}.\r\n`);
        return undefined;
      }
      const isReplaceable = async (entry: string): Promise<boolean> =>
        paths.includes(entry) || (await repository.git.filesOf(head, [`:(top,literal)${entry}`])).length === 0;
      if (!(await install.putInto(worktree, output, isReplaceable, signal))) return undefined;
      await noteInstall(worktree, key, output);
      return { key };
    });
  }

  /** Call it before a worktree is removed. Its copy becomes a spare if it is as it was, and otherwise a new one is made. */
  async release(worktree: Worktree): Promise<void> {
    const { services } = this.context;
    const key = installOf(worktree);
    if (key === undefined) return;
    await worktree.retire();
    const install = this.installFor(key);
    await this.using(install, async () => {
      const output = await install.lock.run(() => install.read());
      if (!output || 'reason' in output) return;
      if (await isUntouched(worktree, output, services.processes))
        return install.takeBack(worktree, output, new AbortController().signal);
      this.context.inBackground((signal) => this.using(install, () => install.makeSpare(signal)));
    }).catch((error: unknown) => services.onError(error));
    this.context.inBackground(() => this.expire());
  }

  /** Deletes all but the most recently used, and what a killed controller has left. */
  async expire(): Promise<void> {
    const place = installsIn(this.context.services.stateDir);
    const found = (await unlessMissing(fs.promises.readdir(place), [])).map((key) => ({
      install: this.installFor(key),
      usedAt: fs.statSync(path.join(place, key), { throwIfNoEntry: false })?.mtimeMs ?? 0,
    }));
    for (const [at, { install, usedAt }] of found.sort((a, b) => b.usedAt - a.usedAt).entries()) {
      if (install.users > 0) continue;
      await install.lock.run(async () => {
        if (install.users > 0) return;
        if (at >= KEPT || Date.now() - usedAt > KEPT_MS) return install.remove();
        if (at > 0) await install.dropSpares();
        for (const name of await unlessMissing(fs.promises.readdir(install.folder), []))
          if (name.startsWith(UNFINISHED) && install.users === 0) await erase(path.join(install.folder, name));
      });
    }
  }

  private async readOrBuild(
    install: Install,
    origin: Origin,
    inputs: string[],
    watcher: Watcher,
  ): Promise<{ failure?: Failure; output?: Manifest }> {
    const output = await install.read();
    if (output) return { output };
    return { failure: await this.build(install, origin, inputs, watcher), output: await install.read() };
  }

  private async build(
    install: Install,
    { commit, rules }: Origin,
    inputs: string[],
    watcher: Watcher,
  ): Promise<Failure | undefined> {
    const { repository, services } = this.context;
    const [{ readProject }, { sourceStepOf }] = await Promise.all([
      import('../set-up/committed'),
      import('../set-up/inputs'),
    ]);
    const reason = sourceStepOf(await readProject(repository, commit, await services.environment()), rules.setup);
    const keep = async (built: Worktree): Promise<void> => {
      const output = await outputIn(built, inputs);
      await ('reason' in output ? install.refuse(output.reason) : install.store(output, built, watcher.signal));
    };
    if (reason === undefined) return this.context.setUp(commit, rules, watcher, keep);
    await install.refuse(reason);
    return undefined;
  }

  private async using<T>(install: Install, work: () => Promise<T>): Promise<T> {
    install.users++;
    return work().finally(() => install.users--);
  }

  private installFor(key: string): Install {
    const { stateDir, processes } = this.context.services;
    const install = this.known.get(key) ?? new Install(path.join(installsIn(stateDir), key), processes);
    this.known.set(key, install);
    return install;
  }

  private inputsAt(commit: string, { setupInputs }: Rules): Promise<{ path: string; object: string }[]> {
    const { git, root, prefix } = this.context.repository;
    return git.at(path.resolve(root, prefix)).filesOf(commit, setupInputs);
  }

  /** Inputs that no sandboxed agent has changed are installed from the commit before its work, as the user's own. */
  private async originOf(head: string, inputs: object, rules: Rules): Promise<Origin> {
    const base = rules.confinement?.base;
    // A runner may not have been sent that commit.
    const isUsers =
      base !== undefined &&
      (await this.context.repository.git.describe(base)) &&
      JSON.stringify(await this.inputsAt(base, rules)) === JSON.stringify(inputs);
    return isUsers ? { commit: base, rules: { ...rules, confinement: undefined } } : { commit: head, rules };
  }

  private async keyOf(inputs: object, copied: string[], rules: Rules): Promise<string> {
    const { repository, services } = this.context;
    const { root, prefix } = repository;
    const env = await services.environment();
    const words = [...new Set([...RUNTIMES, ...(rules.setup.match(/(?<=^|[;&|(]\s*)[\w-]+/g) ?? [])])];
    const programs = await Promise.all(words.map((word) => findProgram(word, { cwd: root, env })));
    const stamps = [
      ...programs.flatMap((program) => program ?? []),
      ...copied.map((file) => path.join(root, file)),
    ].map((file) => {
      const stats = fs.statSync(file, { throwIfNoEntry: false });
      return [realPath(file), stats?.size, stats?.mtimeMs];
    });
    const all = [
      rules.setup,
      root,
      prefix,
      inputs,
      stamps,
      env.VIRTUAL_ENV,
      env.NODE_ENV,
      this.context.isConfined(rules),
    ];
    return createHash('sha256').update(JSON.stringify(all)).digest('hex').slice(0, 16);
  }
}
