import fs from 'node:fs';
import path from 'node:path';
import { PRIVATE_DIR, PRIVATE_FILE } from '../store/layout';
import { isInside, realPath } from '../system/paths';

/** No change has this id. */
const OWNER_FILE = '.folder';

/** What the names of the folders among the worktrees that hold nobody's work begin with. No change's id does. */
export const SCRATCH = '_scratch-';

export function worktreesIn(stateDir: string): string {
  return path.join(realPath(stateDir), 'worktrees');
}

/** Makes the place for a folder's worktrees, and says there whose they are. */
export async function claimWorktrees(stateDir: string, folder: string): Promise<void> {
  await fs.promises.mkdir(worktreesIn(stateDir), PRIVATE_DIR);
  await fs.promises.writeFile(path.join(worktreesIn(stateDir), OWNER_FILE), folder, { mode: PRIVATE_FILE });
}

/** The workspace folder that `target` stands for: the owner of the worktree that it lies in, or else itself. */
export function owningFolder(home: string, target: string): string {
  const [folders, real] = [realPath(path.join(home, 'folders')), realPath(target)];
  if (!isInside(folders, real)) return target;
  const [state = '', part] = path.relative(folders, real).split(path.sep);
  return (part === 'worktrees' ? ownerOfWorktrees(path.join(folders, state)) : undefined) ?? target;
}

export function ownerOfWorktrees(stateDir: string): string | undefined {
  const marker = path.join(worktreesIn(stateDir), OWNER_FILE);
  return fs.existsSync(marker) ? fs.readFileSync(marker, 'utf8') : undefined;
}

/** Whether `folder` is to its repository what `former` was to the one that a state's worktrees were made from. */
export function hasWorktreeOf(folder: string, former: string, stateDir: string): boolean {
  const place = worktreesIn(stateDir);
  return (fs.existsSync(place) ? fs.readdirSync(place) : []).some((name) => {
    const link = path.join(place, name, '.git');
    if (!fs.existsSync(link) || !fs.statSync(link).isFile()) return false;
    const entry = path.relative(former, fs.readFileSync(link, 'utf8').replace(/^gitdir: |\s+$/g, ''));
    const prefix = path.relative(path.resolve(former, entry, '../../..'), former);
    return folder.endsWith(prefix) && fs.existsSync(path.resolve(folder, entry));
  });
}
