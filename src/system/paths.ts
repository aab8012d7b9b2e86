import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { codeOf } from './errors';

/** Linux's own limit. Past it the path is a loop, which nothing can open. */
const MAX_LINKS = 40;
const SEPARATOR = process.platform === 'win32' ? /[\\/]/ : '/';

/** Whether `target` is `folder` or lies under it, going by the text alone. */
export function isInside(folder: string, target: string): boolean {
  const relative = path.relative(folder, target);
  return relative !== '..' && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative);
}

/** Where a write to `target` would land. Follows symlinks, also dangling ones; the tail need not exist. */
export function realPath(target: string): string {
  // Not path.resolve, which would fold `link/..` before the link is followed.
  const absolute = path.isAbsolute(target) ? target : process.cwd() + path.sep + target;
  let current = path.parse(absolute).root;
  const pending = segments(absolute);
  let links = 0;
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    const next = path.join(current, name);
    const link = links < MAX_LINKS ? unlessMissing(() => fs.readlinkSync(next)) : undefined;
    if (link === undefined) {
      // Gives the stored spelling on a file system that ignores case.
      current = unlessMissing(() => fs.realpathSync.native(next)) ?? next;
    } else {
      links++;
      current = path.parse(link).root || current;
      pending.push(...segments(link));
    }
  }
  return current;
}

export function expandHome(target: string): string {
  const [first] = target.split(SEPARATOR);
  return first === '~' ? path.join(os.homedir(), target.slice(1)) : target;
}

/** The names in a path, last first. */
function segments(target: string): string[] {
  return target.slice(path.parse(target).root.length).split(SEPARATOR).filter(Boolean).reverse();
}

const NOTHING_TO_FOLLOW = /^(?:ENOENT|ENOTDIR|EINVAL|EACCES|EPERM|ELOOP|ENAMETOOLONG|UNKNOWN|ERR_INVALID_ARG_VALUE)$/;

function unlessMissing(read: () => string): string | undefined {
  try {
    return read();
  } catch (error) {
    if (NOTHING_TO_FOLLOW.test(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}
