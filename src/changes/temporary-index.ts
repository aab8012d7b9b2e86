import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { codeOf } from '../system/errors';
import type { Git } from './git';
import { gitDirOf } from './repository';

/** Runs `use` with a copy of the index of the checkout at `git.cwd`, so that the real one is neither locked nor changed. */
export async function withTemporaryIndex<T>(git: Git, use: (git: Git) => Promise<T>): Promise<T> {
  const real = path.join(git.gitDir ?? gitDirOf(git.cwd), 'index');
  const copy = path.join(os.tmpdir(), `cadre-index-${randomBytes(8).toString('hex')}`);
  try {
    await copyIndex(real, copy);
    return await use(git.with({ GIT_INDEX_FILE: copy }));
  } finally {
    await fs.rm(copy, { force: true });
  }
}

async function copyIndex(real: string, copy: string): Promise<void> {
  try {
    const { mtimeMs } = await fs.stat(real);
    await fs.copyFile(real, copy, fs.constants.COPYFILE_EXCL);
    // Git rereads a file that is as new as the index. Under a newer index, an edit within that second would go unseen.
    await fs.utimes(copy, new Date(), Math.floor(mtimeMs / 1000));
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
}
