import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { isInside, realPath } from '../../system/paths';
import { entriesUnder, isDependencyFolder } from '../dependency-folders';
import type { Repository } from '../repository';
import type { CheckoutPaths } from './checkout-paths';

/** Where installers write down the place that they installed to or from. */
const INSTALLER_FILE = /[\\/](?:\.?bin|Scripts)[\\/][^\\/]+$|\.(?:pth|egg-link)$|site-packages[\\/]_[^\\/]*\.py$/;
const INSTALLED = /[\\/](?:node_modules|site-packages|vendor)[\\/]/;
const LARGEST_REWRITTEN = 1_000_000;
const AT_ONCE = 16;

/** A folder that is being copied by content, and where to. */
interface Copying {
  from: string;
  to: string;
}

/** The ignored files of the checkout that pathspecs name, from the repository's root. */
export async function ignoredFiles({ git, root, prefix }: Repository, pathspecs: string[]): Promise<string[]> {
  const folder = path.resolve(root, prefix);
  const mayMatch = (spec: string): boolean =>
    /^:|[*?[\\]/.test(spec) || fs.lstatSync(path.join(folder, spec), { throwIfNoEntry: false }) !== undefined;
  if (!pathspecs.some(mayMatch)) return [];
  const args = ['ls-files', '-z', '--full-name', '--others', '--ignored', '--exclude-standard', '--', ...pathspecs];
  return git.at(folder).listOnce(...args);
}

/** Brings files of the checkout into a worktree, so that nothing in them leads back. */
export class Copies {
  constructor(
    private readonly repository: Repository,
    private readonly paths: CheckoutPaths,
  ) {}

  async bring(files: string[]): Promise<void> {
    for (let at = 0; at < files.length; at += AT_ONCE) {
      const some = files.slice(at, at + AT_ONCE);
      await Promise.all(
        some.map((file) =>
          this.copy(path.resolve(this.repository.root, file), path.resolve(this.paths.worktree, file), []),
        ),
      );
    }
  }

  /** Fixes each link in the worktree that leads into the checkout, and gives their paths. */
  async redirectLinks(skip: (folder: string) => boolean): Promise<string[]> {
    const { paths } = this;
    const mended: string[] = [];
    for (const entry of await entriesUnder(paths.worktree, skip)) {
      const link = path.join(paths.worktree, entry.path);
      const target = entry.isLink ? realPath(link) : undefined;
      if (target === undefined || paths.counterpart(target) === undefined) continue;
      await fs.promises.rm(link);
      await this.copyLink(target, link, []);
      mended.push(entry.path);
    }
    return mended;
  }

  private async copy(from: string, to: string, within: Copying[]): Promise<void> {
    const [source, existing] = [from, to].map((place) => fs.lstatSync(place, { throwIfNoEntry: false }));
    if (!source || existing) return;
    await fs.promises.mkdir(path.dirname(to), { recursive: true });
    if (source.isSymbolicLink()) return this.copyLink(realPath(from), to, within);
    if (source.isDirectory()) {
      await fs.promises.mkdir(to);
      for (const name of await fs.promises.readdir(from))
        await this.copy(path.join(from, name), path.join(to, name), [{ from, to }, ...within]);
    } else if (source.isFile()) {
      await fs.promises.copyFile(from, to, fs.constants.COPYFILE_FICLONE);
      if (source.size <= LARGEST_REWRITTEN && (!INSTALLED.test(to) || INSTALLER_FILE.test(to))) await this.rewrite(to);
    }
  }

  /** Through a link to the user's own file an agent would write there, so what has no counterpart is copied by content. */
  private async copyLink(target: string, link: string, within: Copying[]): Promise<void> {
    const stats = fs.statSync(target, { throwIfNoEntry: false });
    const point = (at: string): Promise<void> =>
      fs.promises.symlink(
        path.relative(path.dirname(link), at) || '.',
        link,
        stats?.isDirectory() ? 'junction' : 'file',
      );
    const around = within.find(({ from }) => isInside(from, target));
    if (around) return point(path.join(around.to, path.relative(around.from, target)));
    const counterpart = this.paths.counterpart(target);
    if (counterpart !== undefined && counterpart !== link && !(await this.isLooseFile(target, link)))
      return point(counterpart);
    // A program, such as the interpreter of a Python environment, finds its own files by where it lies.
    if (counterpart === undefined && stats?.isFile() && stats.mode & 0o111) return fs.promises.symlink(target, link);
    return this.copy(target, link, within);
  }

  /** Whether the target is an ignored file such as `.env.local`. A package's link may lead to one too, but that is a stale build. */
  private async isLooseFile(target: string, link: string): Promise<boolean> {
    const { git, root } = this.repository;
    for (let folder = path.dirname(link); folder !== this.paths.worktree; folder = path.dirname(folder))
      if (isDependencyFolder(folder)) return false;
    if (!isInside(root, target) || !fs.statSync(target, { throwIfNoEntry: false })?.isFile()) return false;
    return (await git.run(['check-ignore', '-q', '--', target], { accept: [1] })).code === 0;
  }

  private async rewrite(file: string): Promise<void> {
    const bytes = await fs.promises.readFile(file);
    if (bytes.includes(0) || !isUtf8(bytes)) return;
    const [before, after] = [bytes.toString(), this.paths.inText(bytes.toString())];
    if (after === before) return;
    const { mode } = await fs.promises.stat(file);
    await fs.promises.rm(file);
    await fs.promises.writeFile(file, after, { mode });
  }
}
