import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createWorkspace } from './workspace';

export type Repository = ReturnType<typeof createRepository>;

/** A workspace with a first commit of `files`, whose agents need no permission. */
export function createRepository(files: Record<string, string> = {}, settings = {}, name?: string) {
  const workspace = createWorkspace({ permissions: { default: 'auto-approve' }, landing: {}, ...settings }, name);
  const { folder, env } = workspace;
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const lines = (...args: string[]) =>
    git(...args)
      .split('\n')
      .filter(Boolean);
  const repository = {
    ...workspace,
    git,
    lines,
    succeeds: (...args: string[]) => spawnSync('git', args, { cwd: folder, env }).status === 0,
    /** Commits just these files, as the user. */
    commit(changed: Record<string, string>, message = 'By the user') {
      for (const [file, text] of Object.entries(changed)) workspace.write(file, text);
      git('add', '--', ...Object.keys(changed));
      git('commit', '-q', '-m', message, '--', ...Object.keys(changed));
      return git('rev-parse', 'HEAD');
    },
    /** The subjects on the first-parent line, newest first. */
    history: (branch = 'main') => lines('log', '--first-parent', '--format=%s', branch),
    branches: () => lines('for-each-ref', '--format=%(refname:short)', 'refs/heads/cadre'),
    worktrees: () => lines('worktree', 'list').slice(1),
    /** All that the user has not committed. */
    uncommitted: () => ({
      status: git('status', '--porcelain', '-uall'),
      staged: git('diff', '--cached'),
      unstaged: git('diff'),
    }),
  };
  git('config', 'user.name', 'User');
  git('config', 'user.email', 'user@example.invalid');
  repository.commit({ 'README.md': 'A project.\n', ...files }, 'First');
  return repository;
}

/** Lines `1` to `count`, some of them replaced. */
export const numbered = (count: number, replaced: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, at) => `${replaced[at + 1] ?? at + 1}\n`).join('');

/** A member that runs the first line of its task as a shell line. */
export const runner = (name: string) => ({
  name,
  backend: { kind: 'process', command: 'sh', args: ['-c', 'read -r line; eval "$line"'] },
});

/** A team in worktrees that lands by itself, with one member for each of `lines`, by task id. */
export function teamOf(lines: Record<string, string | { run: string }>, more = {}) {
  const tasks = Object.entries(lines).map(([id, line]) => {
    const { run, ...rest } = typeof line === 'string' ? { run: line } : line;
    return { id, assignee: `by-${id}`, description: run, ...rest };
  });
  return { isolation: 'worktree', land: 'auto', agents: tasks.map(({ assignee }) => runner(assignee)), tasks, ...more };
}

export function addHook(repository: Repository, file: string, lines: string) {
  repository.write(file, `#!/bin/sh\n${lines}\n`);
  fs.chmodSync(path.join(repository.folder, file), 0o755);
}
