import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../system/child';
import { quoteCommand } from '../../system/shell-line';
import type { Git } from '../git';

const DRIVERS = String.raw`^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$`;
/** A word that may be a path from the top of the checkout, bare or in quotes. */
const WORD = /(?<=^|\s)(?:"?\$\(git rev-parse --show-toplevel\)"?\/)?(["']?)([\w.][\w./-]*)(?:\1|")(?=\s|$)/g;

/**
 * Git runs a filter or a merge driver in the worktree, outside any sandbox. One that is a script of the project would be the
 * agent's copy there. These variables make git run the user's own copy, and keep `python -m` from importing from the worktree.
 */
export async function usersDrivers(git: Git, env: Environment): Promise<Environment> {
  const { stdout } = await git.run(['config', '-z', '--get-regexp', DRIVERS], { accept: [1] });
  const quoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;
  const settings = stdout
    .toString()
    .split('\0')
    .flatMap((entry) => {
      const [, name = '', command = ''] = /^(.*)\n([^]*)$/.exec(entry) ?? [];
      const turned = command.replace(WORD, (word, _quote, relative: string) => {
        const file = path.join(git.cwd, relative);
        return fs.existsSync(file) && fs.statSync(file).isFile() ? quoteCommand([file]) : word;
      });
      return turned === command ? [] : `${quoted(name)}=${quoted(turned)}`;
    });
  const parameters = [env.GIT_CONFIG_PARAMETERS, ...settings].filter(Boolean).join(' ');
  return { PYTHONSAFEPATH: '1', ...(settings.length > 0 && { GIT_CONFIG_PARAMETERS: parameters }) };
}
