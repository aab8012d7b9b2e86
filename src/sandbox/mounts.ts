import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Environment } from '../system/child';
import { isInside, realPath } from '../system/paths';
import type { Mounts } from './protocol';

/** The library makes this writable by itself, for Claude Code. */
const CLAUDE_TEMPORARY = '/tmp/claude';

export interface Wishes {
  hide: string[];
  /** Shown though they lie in something that is hidden. */
  read: string[];
  write: string[];
  /** Kept from writing though they lie in something that is writable. */
  readOnly: string[];
  /** Programs and projects, which must stay in sight if they happen to lie in a temporary folder. */
  needed: string[];
}

/**
 * The system's temporary folders hold the sockets of other programs, which would act for whoever connects. So each is
 * replaced by an empty one, and any socket that is still in sight is covered. `env` is the user's.
 */
export async function mountsFor(wishes: Wishes, env: Environment): Promise<Mounts> {
  const home = realPath(env.HOME ?? os.homedir());
  const temporary = existing(['/tmp', '/var/tmp', '/run', os.tmpdir(), env.TMPDIR ?? '', env.XDG_RUNTIME_DIR ?? ''])
    .filter((folder) => !isInside(folder, home) || /^\/(?:tmp|var\/tmp|run)$/.test(folder))
    .sort((a, b) => b.length - a.length);
  const shown = wishes.needed
    .flatMap((file) => [file, realPath(file)])
    .flatMap((file) => {
      const root = temporary.find((folder) => isInside(folder, file));
      return root === undefined || root === file
        ? []
        : path.join(root, path.relative(root, file).split(path.sep)[0] ?? '');
    });
  const allowWrite = existing(wishes.write);
  const allowRead = existing([...shown, ...wishes.read]).filter((file) => !temporary.includes(file));
  const hidden = [...temporary, ...existing(wishes.hide).filter((file) => !isInside(file, home))];
  const nearest = (list: string[], file: string): number =>
    Math.max(0, ...list.map((each) => (isInside(each, file) ? each.length : 0)));
  const isInSight = (file: string): boolean => nearest(hidden, file) <= nearest(allowRead, file);
  const isOwn = (file: string): boolean => nearest([...allowWrite, ...existing(wishes.read)], file) > 0;
  const sockets = existing((await liveSockets()).filter(isInSight)).filter((file) => isInSight(file) && !isOwn(file));
  // The library shows a readable folder on top of the writable ones in it, unless those are hidden once more.
  const covered = allowWrite.filter((folder) => nearest(allowRead, folder) > 0 && fs.statSync(folder).isDirectory());
  return {
    denyRead: [...hidden, ...sockets, ...covered].map(literal),
    allowRead: allowRead.map(literal),
    allowWrite,
    denyWrite: existing([...wishes.readOnly, CLAUDE_TEMPORARY]),
  };
}

/** The library would put an empty file in the place of one that is missing. */
function existing(files: string[]): string[] {
  return [...new Set(files.filter((file) => path.isAbsolute(file) && fs.existsSync(file)).map(realPath))];
}

/** The library reads a bracket as the start of a pattern. */
function literal(file: string): string {
  return file.replaceAll('[', '[[]');
}

/** See proc_net(5). A socket with no path belongs to a network namespace, and the sandbox has its own. */
async function liveSockets(): Promise<string[]> {
  const table = await fs.promises.readFile('/proc/net/unix', 'utf8').catch(() => '');
  return [...new Set(table.match(/(?<=\d )\/.*/g))];
}
