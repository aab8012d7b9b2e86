import path from 'node:path';
import type { Git } from '../git';

const PROGRAM_MODE = '100755';
const INTERPRETER = /^(?:\.|source|(?:ba|da|z)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|pwsh)$/;
/** Options, keywords, variables, and keys of a runner's settings. */
const BEFORE_PROGRAM = /^(?:-.*|exec|env|if|then|else|do|!|\{|\w+=.*|.*:)$/;
/** As `$(git rev-parse --show-toplevel)/` or `${ROOT}/`, which is taken for the root or the script's own folder. */
const COMPUTED_FOLDER = /(?:\$\([^)\n]*\)|\$\{?\w+\}?)["']?\//g;

export interface Script {
  /** From the repository's root. */
  folder: string;
  text: string;
}

/**
 * The files of `tip` that hooks run, and that those run in turn. A file counts if it begins a command, or is given
 * to an interpreter. One that is merely named may be what a hook is to check. `isSettings` picks the files of hook runners.
 */
export async function scriptsRunBy(
  git: Git,
  tip: string,
  hooks: Script[],
  isSettings: (file: string) => boolean,
): Promise<Set<string>> {
  const blobs = (await git.list('ls-tree', '-r', '-z', '--full-tree', tip)).filter((line) => line.startsWith('100'));
  const modes = new Map(blobs.map((line) => [line.slice(line.indexOf('\t') + 1), line.slice(0, 6)]));
  const found = new Set([...modes.keys()].filter(isSettings));
  function follow({ folder, text }: Script): void {
    for (const command of text.replace(COMPUTED_FOLDER, './').split(/[\n;&|(`]/)) {
      const words = command.split(/[\s"')<>,[\]]+/).filter((word) => word !== '' && !BEFORE_PROGRAM.test(word));
      for (const [at, word] of words.entries()) {
        const isRun = INTERPRETER.test(path.posix.basename(words[at - 1] ?? ''));
        for (const file of [path.posix.normalize(word), path.posix.join(folder, word)])
          if (isRun ? modes.has(file) : at === 0 && modes.get(file) === PROGRAM_MODE) found.add(file);
      }
    }
  }
  hooks.forEach(follow);
  // The loop also reaches the files that it adds.
  for (const file of found)
    follow({ folder: path.posix.dirname(file), text: await git.text('cat-file', 'blob', `${tip}:${file}`) });
  return found;
}
