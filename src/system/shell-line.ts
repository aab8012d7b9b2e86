import fs from 'node:fs';
import type { Launch } from './child';
import { cmdLaunch, quoteForCmd } from './cmd-line';

const PLAIN_WORD = /^[\p{L}\p{N}_@%+=:,./-]+$/u;
/** What a shell would take for an assignment or a keyword, were it the first word. */
const NOT_A_PROGRAM = /=|^(?:case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|time|until|while)$/;

/** A POSIX shell line that runs exactly these words. */
export function quoteCommand(words: string[]): string {
  return words
    .map((word, index) => {
      const plain = PLAIN_WORD.test(word) && !(index === 0 && NOT_A_PROGRAM.test(word));
      return plain ? word : `'${word.replaceAll("'", `'\\''`)}'`;
    })
    .join(' ');
}

/** As `quoteCommand`, for the shell of `shellLaunch`. */
export function quoteForShell(words: string[]): string {
  return process.platform === 'win32' ? quoteForCmd(words) : quoteCommand(words);
}

/** Runs a shell line. The shell is Bash rather than the user's own, because permission rules read lines as Bash. */
export function shellLaunch(line: string, { cwd, env }: Pick<Launch, 'cwd' | 'env'>): Launch {
  if (process.platform === 'win32') return cmdLaunch(line, { cwd, env });
  const bash = ['/bin/bash', '/usr/bin/bash', '/usr/local/bin/bash'].find((file) => fs.existsSync(file));
  // Bash reads ~/.bashrc when its input is a socket, as a child's is here, taking that for a remote login.
  return { command: bash ?? '/bin/sh', args: [...(bash ? ['--norc'] : []), '-c', '--', line], cwd, env };
}

/** As `shellLaunch`, for a line that rules have judged. cmd.exe would take an agent's own `git.bat` for `git`. */
export function judgedLaunch(line: string, { cwd, env }: Pick<Launch, 'cwd' | 'env'>): Launch {
  const onlyPath = process.platform === 'win32' && { NoDefaultCurrentDirectoryInExePath: '1' };
  return shellLaunch(line, { cwd, env: { ...env, ...onlyPath } });
}
