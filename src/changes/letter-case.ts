// The usual disks of macOS and Windows take `README.md` and `Readme.md` for one file, and git takes them for two.
import fs from 'node:fs';
import path from 'node:path';
import type { Git } from './git';

export function ignoresCase(checkout: string): boolean {
  return fs.existsSync(path.join(checkout, '.GIT'));
}

/** Options for git in a checkout. Many people turn `core.ignoreCase` off, and git then gives one file two names. */
export function caseOptions(checkout: string): string[] {
  return ignoresCase(checkout) ? ['-c', 'core.ignoreCase=true'] : [];
}

/** What all spellings of a path have in common. */
export function folded(file: string): string {
  return file.normalize().toLowerCase();
}

/** Stages the renames that changed only the case of a name, which `git add` does not see. */
export async function stageRespellings(index: Git): Promise<void> {
  if (!ignoresCase(index.cwd)) return;
  const exact = ['-c', 'core.ignoreCase=false'];
  const onDisk = await index.list(...exact, 'ls-files', '-z', '--others', '--exclude-standard');
  if (onDisk.length === 0) return;
  const entries = (await index.list('ls-files', '-z', '--stage')).map((line) => {
    const tab = line.indexOf('\t');
    return { info: line.slice(0, tab), file: line.slice(tab + 1) };
  });
  const byName = new Map(entries.map((entry) => [folded(entry.file), entry]));
  const lines = onDisk.flatMap((file) => {
    const entry = byName.get(folded(file));
    if (!entry) return [];
    // A repository with both `Docs/a` and `docs/b` gets one folder here, and nobody has renamed anything.
    const names = file.split('/');
    const depth = entry.file.split('/').findIndex((name, at) => name !== names[at]);
    const folder = `${names.slice(0, depth + 1).join('/')}/`;
    if (depth < names.length - 1 && entries.some((other) => other.file.startsWith(folder))) return [];
    return [`${entry.info.replace(/^\d+/, '0')}\t${entry.file}`, `${entry.info}\t${file}`];
  });
  await index.feed([...exact, 'update-index', '-z', '--index-info'], lines);
}
