import fs from 'node:fs';
import path from 'node:path';
import { isInside, realPath } from '../../system/paths';
import { changedBy, undoInIndex } from '../diff';
import type { Repository } from '../repository';
import type { Worktree } from '../worktree';
import { scriptsRunBy } from './hook-scripts';

const HOOKS = ['pre-commit', 'commit-msg'] as const;
/** What hook runners read to decide what they run. */
const RUNNER_SETTINGS =
  /(?:^|\/)(?:\.husky\/|\.lefthook\/|\.?lefthook(?:-local)?\.\w+$|\.pre-commit-config\.ya?ml$|\.(?:lintstaged|commitlint|husky)rc|(?:lint-staged|commitlint|husky)\.config\.|\.?simple-git-hooks\.)/;

export type HookName = (typeof HOOKS)[number];

export interface UsersHooks {
  folder: string;
  /** Those that git would run. */
  names: HookName[];
}

export async function usersHooks({ git, root, commonDir }: Repository): Promise<UsersHooks> {
  const args = ['config', '-z', '--show-scope', '--type=path', '--get-all', 'core.hooksPath'];
  const fields = (await git.run(args, { accept: [1] })).stdout.toString().split('\0');
  // The value in the scope "command" is Cadre's own, which turns hooks off.
  const set = fields.findLast((_field, at) => at % 2 === 1 && fields[at - 1] !== 'command');
  const folder = realPath(set ? path.resolve(root, set) : path.join(commonDir, 'hooks'));
  return { folder, names: HOOKS.filter((name) => isProgram(path.join(folder, name))) };
}

function isProgram(file: string): boolean {
  const stats = fs.existsSync(file) ? fs.statSync(file) : undefined;
  return stats?.isFile() === true && (process.platform === 'win32' || (stats.mode & 0o111) !== 0);
}

/**
 * Gives a scratch worktree the user's hooks, and says which folder holds them. Tracked files are as `tip` has them, so that
 * a change cannot pass by editing a hook, or a script that one runs. A hook that lies in the checkout runs from the worktree, since many find the
 * project by their own place.
 */
export async function installHooks(scratch: Worktree, { folder, names }: UsersHooks, tip: string): Promise<string> {
  const { git, repository, paths, root } = scratch;
  const counterpart = (place: string): string | undefined =>
    isInside(realPath(repository.commonDir), place) ? undefined : paths.counterpart(place);
  const inside = counterpart(folder);
  const linked = names.flatMap((name) => counterpart(realPath(path.join(folder, name))) ?? []);
  const places = inside === undefined || inside === root ? linked : [inside, ...linked];
  const isHookFile = (file: string): boolean =>
    RUNNER_SETTINGS.test(file) || places.some((place) => isInside(place, path.join(root, file)));
  const hooks = names.map((name) => ({
    folder: path.relative(repository.root, folder).replaceAll(path.sep, '/'),
    text: fs.readFileSync(path.join(folder, name), 'utf8'),
  }));
  const scripts = await scriptsRunBy(git, tip, hooks, isHookFile);
  const edited = (await changedBy(git, 'diff-index', '--cached', tip)).filter(
    (file) => isHookFile(file.path) || scripts.has(file.path),
  );
  await undoInIndex(git, edited);
  for (const file of edited)
    await fs.promises.rm(await unlinked(root, path.join(root, file.path)), { recursive: true, force: true });
  await git.feed(
    ['checkout-index', '-f', '-u', '-z', '--stdin'],
    edited.flatMap((file) => (file.old ? file.path : [])),
  );

  if (inside !== undefined) {
    // Husky's own scripts are ignored files, and a set-up may have written others in their place.
    const untracked = await repository.git.at(folder).list('ls-files', '-z', '--others');
    for (const file of inside === root ? names : untracked)
      await fs.promises.cp(path.join(folder, file), await unlinked(root, path.join(inside, file)), {
        recursive: true,
        dereference: true,
      });
    return inside;
  }
  if (linked.length === 0) return folder;
  const links = path.join(scratch.own, 'hooks');
  await fs.promises.mkdir(links, { recursive: true });
  for (const name of await fs.promises.readdir(folder)) {
    const users = realPath(path.join(folder, name));
    const own = counterpart(users);
    await fs.promises.symlink(own !== undefined && fs.existsSync(own) ? own : users, path.join(links, name));
  }
  return links;
}

/** Removes any link on the way from `root` to `file`. A change or its set-up may have left one that leads out of the worktree. */
async function unlinked(root: string, file: string): Promise<string> {
  let place = root;
  for (const name of path.relative(root, file).split(path.sep)) {
    place = path.join(place, name);
    const stats = fs.lstatSync(place, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) await fs.promises.rm(place);
    if (!stats?.isDirectory()) break;
  }
  return file;
}
