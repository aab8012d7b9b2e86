import fs from 'node:fs';
import path from 'node:path';

/** Where package managers install. */
const INSTALLED = /^(?:node_modules|bower_components|\.bundle|\.pixi|\.direnv|\.devbox)$/;
/** These are ordinary words too, so they count only beside a package manager's own file. */
const INSTALLED_BESIDE = new Map([
  ['vendor', ['composer.json', 'go.mod', 'Gemfile', 'Cargo.toml']],
  ['deps', ['mix.exs', 'rebar.config']],
  ['_deps', ['CMakeCache.txt']],
  ['Pods', ['Podfile']],
]);
/** What tools write for themselves as they run. */
const CACHES =
  /^(?:__pycache__|.*\.egg-info|\.(?:tox|nox|eggs|gradle|yarn|pnpm-store|turbo|terraform|dart_tool|(?:\w+[_-])?cache))$/;

export function isInstalledFolder(folder: string): boolean {
  const name = path.basename(folder);
  const marks = ['pyvenv.cfg', ...(INSTALLED_BESIDE.get(name) ?? []).map((file) => `../${file}`)];
  return INSTALLED.test(name) || marks.some((mark) => fs.existsSync(path.join(folder, mark)));
}

/** Whether a folder holds only what a package manager or a tool can make again. */
export function isDependencyFolder(folder: string): boolean {
  return (
    isInstalledFolder(folder) || CACHES.test(path.basename(folder)) || fs.existsSync(path.join(folder, 'CACHEDIR.TAG'))
  );
}

/** The files and links under `root`, by their paths from there with `/`, without its `.git` and the folders to `skip`. */
export async function entriesUnder(
  root: string,
  skip: (folder: string) => boolean,
): Promise<{ path: string; isLink: boolean }[]> {
  const found: { path: string; isLink: boolean }[] = [];
  async function walk(prefix: string): Promise<void> {
    // A folder may go, or be unreadable, while an agent's program is at work in it.
    const [listing] = await Promise.allSettled([fs.promises.readdir(path.join(root, prefix), { withFileTypes: true })]);
    for (const entry of listing.status === 'fulfilled' ? listing.value : []) {
      const name = prefix + entry.name;
      if (name === '.git') continue;
      if (entry.isFile() || entry.isSymbolicLink()) found.push({ path: name, isLink: entry.isSymbolicLink() });
      else if (entry.isDirectory() && !skip(path.join(root, name))) await walk(`${name}/`);
    }
  }
  await walk('');
  return found;
}
