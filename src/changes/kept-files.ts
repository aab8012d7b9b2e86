import fs from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../store/files';
import { PRIVATE_DIR } from '../store/layout';
import { listed } from './wording';
import type { Worktree } from './worktree';

const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

export function keptFilesIn(stateDir: string): string {
  return path.join(stateDir, 'kept');
}

/**
 * Copies what an agent wrote and git does not commit, such as ignored files, to `folder`. Says so in a sentence, if there
 * is any. Call it after a seal. `start` is where its branch began. The seven days begin anew at each call.
 */
export async function keepUncommitted(worktree: Worktree, start: string, folder: string): Promise<string | undefined> {
  const files = await worktree.writtenOutsideGit(start);
  if (files.length === 0) return undefined;
  await fs.promises.mkdir(folder, PRIVATE_DIR);
  for (const file of files) {
    const [from, to] = [path.join(worktree.root, file), path.join(folder, file)];
    const [source, copy] = [from, to].map((place) => fs.lstatSync(place, { throwIfNoEntry: false }));
    if (!source || (copy?.size === source.size && copy.mtimeMs > source.ctimeMs)) continue;
    await fs.promises.rm(to, { recursive: true, force: true });
    await unlessMissing(
      fs.promises.cp(from, to, { verbatimSymlinks: true, mode: fs.constants.COPYFILE_FICLONE }),
      undefined,
    );
  }
  await fs.promises.utimes(folder, new Date(), new Date());
  // A nested repository's history is many files, and means one thing.
  const names = new Set(files.map((file) => file.replace(/\/\.git\/.*/s, '/.git/')));
  const [count, verb] = files.length === 1 ? ['1 file', 'is'] : [`${files.length} files`, 'are'];
  return `${count} that git does not commit (${listed([...names])}) ${verb} kept for seven days in ${folder}.`;
}

/** Deletes the kept files whose seven days are over, except those of a change that `isInUse`. */
export async function expireKeptFiles(stateDir: string, isInUse: (id: string) => boolean): Promise<void> {
  for (const id of await unlessMissing(fs.promises.readdir(keptFilesIn(stateDir)), [])) {
    const folder = path.join(keptFilesIn(stateDir), id);
    if (!isInUse(id) && Date.now() - (await fs.promises.stat(folder)).mtimeMs > KEPT_MS)
      await fs.promises.rm(folder, { recursive: true, force: true });
  }
}
