import fs from 'node:fs/promises';
import path from 'node:path';
import { quoteForShell } from '../../system/shell-line';
import { readText } from '../../system/text';
import { runCommands, type Failure, type Watcher } from '../isolation/commands';
import { adviceOnSetUp } from '../isolation/missing-set-up';
import { fileIn, withPrivateGit } from '../isolation/private-git';
import { replay } from '../merge';
import { runScript } from '../script';
import { branchOf } from '../state';
import type { Scratch } from '../verifier';
import type { ChangeWorkspace } from '../workspace';
import { installHooks, type HookName, type UsersHooks } from './hook-files';
import { changeIn, draftMessage, trailerOf } from './message';

/** How shells, Node.js, npx and Python say that a program is not installed. */
const NOT_INSTALLED = /exited with code 127|not found|Cannot find (?:module|package)|No module named|npx canceled/;

/** `hook` is absent if the set-up failed before any ran. */
export type HookFailure = Failure & { hook?: HookName };

/** What the hooks made of a change: its files and its message. */
interface Passed {
  tree: string;
  message: string;
}

/** Runs the user's commit hooks on a sealed change, once for each content and message. Their edits join the change. */
export async function runHooks(
  workspace: ChangeWorkspace,
  hooks: UsersHooks,
  tip: string,
  watcher: Watcher,
): Promise<HookFailure | undefined> {
  const { change, shared, rules } = workspace;
  if (hooks.names.length === 0) return undefined;
  const { head } = change;
  const draft = draftMessage(change);
  if (change.hooked?.head === head && change.hooked.draft === draft) return undefined;

  const result = await shared.verifier.orOutside(rules, watcher.signal, () =>
    shared.verifier.inScratch(head, rules, watcher, (scratch) =>
      new HookRun(workspace, scratch, watcher).run(hooks, tip, draft),
    ),
  );
  if ('evidence' in result) return result;
  const hooked = await workspace.amend(head, result.tree, 'Apply the commit hooks');
  // Its author's program has written more meanwhile, which the hooks have yet to see.
  if (hooked === undefined) return runHooks(workspace, hooks, tip, watcher);
  await shared.record({ kind: 'hooked', id: change.id, head: hooked, draft, message: result.message });
  return undefined;
}

/** Stages a change on its base in a scratch worktree, as its author would have before `git commit`, and runs the hooks there. */
class HookRun {
  private hooksFolder = '';

  constructor(
    private readonly workspace: ChangeWorkspace,
    private readonly scratch: Scratch,
    private readonly watcher: Watcher,
  ) {}

  async run(hooks: UsersHooks, tip: string, draft: string): Promise<Passed | HookFailure> {
    const { change, shared, rules } = this.workspace;
    const { base, head } = change;
    const { worktree, env, runner } = this.scratch;
    const { git } = worktree;
    const place = {
      ...this.watcher,
      services: shared.services,
      installs: shared.verifier.installs,
      env,
      runner,
      isSetUpOnly: true,
    } as const;
    const notSetUp = rules.setup === '' ? undefined : await runCommands(worktree, rules, place);
    if (notSetUp) return notSetUp;
    // What the set-up did to tracked files is no part of the change.
    await git.text('read-tree', '--reset', '-u', head);
    await git.text('update-ref', '--no-deref', 'HEAD', base);
    this.hooksFolder = await installHooks(worktree, hooks, tip);
    const before = await git.text('write-tree');
    let after = before;
    if (hooks.names.includes('pre-commit')) {
      let failure = await this.preCommit();
      // Some runners fail whenever they have fixed a file, so that a person can look at it.
      if (failure && (await git.text('write-tree')) !== before) failure = await this.preCommit();
      if (failure) return failure;
      after = await git.text('write-tree');
    }
    const message = hooks.names.includes('commit-msg') ? await this.commitMsg(draft) : draft;
    if (typeof message !== 'string') return message;
    if (after === before) return { tree: await git.treeOf(head), message };
    const edited = await replay(git, { from: before, to: after, onto: head });
    return { tree: edited.conflicts.length > 0 ? await git.treeOf(head) : edited.tree, message };
  }

  /** Stages what it has staged, and what it has done to the files of the change. */
  private preCommit(): Promise<HookFailure | undefined> {
    const { git } = this.scratch.worktree;
    return this.inOwnGit(async (gitDir) => {
      const failure = await this.runHook('pre-commit');
      const staged = (index: typeof git): Promise<string[]> =>
        index.list(
          'diff-index',
          '--cached',
          '-z',
          '--name-only',
          '--no-renames',
          '--ignore-submodules',
          '--diff-filter=d',
          'HEAD',
        );
      const own = fileIn(gitDir, 'index');
      const files = await Promise.all([git, ...(own ? [git.with({ GIT_INDEX_FILE: own })] : [])].map(staged));
      await git.feed(['update-index', '--add', '--remove', '-z', '--stdin'], [...new Set(files.flat())]);
      return failure;
    });
  }

  private commitMsg(draft: string): Promise<string | HookFailure> {
    const { change } = this.workspace;
    return this.inOwnGit(async (gitDir) => {
      const file = path.join(gitDir, 'COMMIT_EDITMSG');
      await fs.writeFile(file, draft);
      const failure = await this.runHook('commit-msg', file);
      if (failure) return failure;
      // A link in its place would put a file that the hook cannot read into the message.
      const message = (fileIn(gitDir, 'COMMIT_EDITMSG') ? await readText(file) : draft).trim();
      return changeIn(message) === change.id ? `${message}\n` : `${message}\n\n${trailerOf(change)}\n`;
    });
  }

  /** Hook runners such as lint-staged stash and lock, and some hooks ask which branch they are on. */
  private inOwnGit<T>(work: (gitDir: string) => Promise<T>): Promise<T> {
    const { worktree, runner } = this.scratch;
    const options = {
      isConfined: runner.isConfined,
      branch: branchOf(this.workspace.change),
      hooksPath: this.hooksFolder,
    };
    return withPrivateGit(worktree, options, work);
  }

  private async runHook(hook: HookName, ...args: string[]): Promise<HookFailure | undefined> {
    const { shared, rules } = this.workspace;
    const { worktree, env, runner: processes } = this.scratch;
    const { settings, clock } = shared.services;
    const { timeoutSeconds } = settings.current.landing;
    const line = quoteForShell(['git', 'hook', 'run', hook, ...(args.length > 0 ? ['--', ...args] : [])]);
    const output = await runScript(line, {
      ...this.watcher,
      processes,
      cwd: worktree.root,
      env,
      timeoutSeconds,
      clock,
    });
    if (output === undefined) return undefined;
    const evidence = output.replace(/^`.*?` /, `The ${hook} hook `).replaceAll(worktree.root + path.sep, '');
    const advice = NOT_INSTALLED.test(evidence) ? await adviceOnSetUp(worktree, rules, env, evidence) : undefined;
    return { hook, evidence, advice: advice && `${advice} Or turn hooks off with \`landing.hooks: false\`.` };
  }
}
