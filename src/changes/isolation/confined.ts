import fs from 'node:fs';
import path from 'node:path';
import type { Sandbox } from '../../sandbox/sandbox';
import type { Order, Sandboxes } from '../../sandbox/sandboxes';
import { withoutSecretLines } from '../../sandbox/secrets';
import type { Child, Launch } from '../../system/child';
import type { Worktree } from '../worktree';
import { privateGitOf } from './private-git';

/** Starts the commands of a change in a worktree. */
export interface Runner {
  isConfined: boolean;
  spawn(launch: Launch): Promise<Child>;
}

export type WorktreeOrder = Omit<Order, 'root' | 'hide' | 'readOnly' | 'needed'>;

/** Opens a sandbox that may write to a worktree, and in which git there uses the private folder `gitDir`. */
export async function sandboxIn(
  worktree: Worktree,
  gitDir: string,
  sandboxes: Sandboxes,
  order: WorktreeOrder,
): Promise<Sandbox> {
  const { root, own, repository } = worktree;
  const { commonDir, stateDir } = repository;
  // Cadre writes to the rest of `own` from outside, so a link that was planted there would lead it astray.
  const python = path.join(own, 'python');
  for (const folder of [python, gitDir]) await fs.promises.mkdir(folder, { recursive: true });
  const settings = path.join(commonDir, 'config');
  const hasSecret = (await withoutSecretLines(settings)) !== undefined;
  return sandboxes.open({
    ...order,
    root,
    write: [python, gitDir, ...(order.write ?? [])],
    read: [own, path.join(stateDir, 'bin'), ...(order.read ?? [])],
    readOnly: [path.join(root, '.git')],
    hide: [path.dirname(worktree.gitDir), ...(hasSecret ? [settings] : [])],
    needed: [repository.root, commonDir],
    links: { ...order.links, [worktree.gitDir]: gitDir },
  });
}

/**
 * Gives each program a sandbox of its own, which ends with it. So nothing of an agent's is still running while Cadre works on
 * the files between two commands.
 */
export function confinedRunner(worktree: Worktree, sandboxes: Sandboxes, ask: Order['ask']): Runner {
  return {
    isConfined: true,
    async spawn(launch) {
      const order = { cache: 'tests', outside: launch.env, ask };
      const sandbox = await sandboxIn(worktree, privateGitOf(worktree, true), sandboxes, order);
      try {
        const child = await sandbox.spawn({ ...launch, env: sandbox.env });
        return { ...child, end: () => child.end().finally(() => sandbox.dispose()) };
      } catch (error) {
        await sandbox.dispose();
        throw error;
      }
    },
  };
}
