import fs from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../store/files';
import type { Worktree } from '../worktree';

/**
 * While `work` runs, the worktree has a git folder of its own, which reads the repository's objects and settings. A shared
 * one would let an install script set the user's hooks, or a test move their branches.
 */
export async function withPrivateGit<T>(worktree: Worktree, work: (gitDir: string) => Promise<T>): Promise<T> {
  const { git, gitDir, repository } = worktree;
  const { commonDir } = repository;
  // Anywhere outside the repository, VS Code's Git extension would ask the user whether to trust it.
  const own = path.join(gitDir, 'cadre-private');
  const [head, refs] = await Promise.all([
    git.text('rev-parse', 'HEAD'),
    git.run(['for-each-ref', '--format=%(objectname) %(refname)']),
  ]);
  const config = [
    `[include]\npath = ${JSON.stringify(path.join(commonDir, 'config'))}`,
    '[core]\nrepositoryformatversion = 1\nbare = false',
    ...(head.length > 40 ? ['[extensions]\nobjectformat = sha256'] : []),
    `[lfs]\nstorage = ${JSON.stringify(path.join(commonDir, 'lfs'))}\n`,
  ];
  for (const name of ['objects/info', 'refs', 'hooks'])
    await fs.promises.mkdir(path.join(own, name), { recursive: true });
  const write = (name: string, text: string | Buffer): Promise<void> =>
    fs.promises.writeFile(path.join(own, name), text);
  const copy = (from: string, name: string): Promise<void> =>
    unlessMissing(
      fs.promises.cp(path.join(from, name), path.join(own, name), {
        recursive: true,
        dereference: true,
        preserveTimestamps: true,
      }),
      undefined,
    );
  await Promise.all([
    write('HEAD', `${head}\n`),
    write('config', config.join('\n')),
    write('packed-refs', refs.stdout),
    write('objects/info/alternates', `${path.join(commonDir, 'objects')}\n`),
    ...['shallow', 'info/exclude', 'info/attributes'].map((name) => copy(commonDir, name)),
    ...['index', 'git-crypt'].map((name) => copy(gitDir, name)),
  ]);
  await worktree.attach(own);
  try {
    return await work(own);
  } finally {
    await worktree.attach();
  }
}
