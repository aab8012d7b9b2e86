import type { Launch } from './child';
import { variableName } from './variables';

const PLAIN_WORD = /^[\p{L}\p{N}_@+:./\\-]+$/u;

/**
 * A line for Windows' cmd.exe that runs exactly these words. A batch file reads its arguments a second time, so they are
 * kept inside quotes, which outlast that, and not behind carets, which do not.
 */
export function quoteForCmd(words: string[]): string {
  return words
    .map((word) => {
      if (/[\r\n]/.test(word)) throw new Error('On Windows, an argument of a batch file cannot hold a line break.');
      if (PLAIN_WORD.test(word)) return word;
      const quoted = word.replace(/(\\*)("|$)/g, '$1$1$2$2');
      // Quotes do not stop %NAME%. An empty slice of a variable after each percent sign does.
      return `"${quoted.replaceAll('%', '%%cd:~,%')}"`;
    })
    .join(' ');
}

export function cmdLaunch(line: string, { cwd, env }: Pick<Launch, 'cwd' | 'env'>): Launch {
  // cmd.exe would run the first line and silently drop the rest.
  const whole = line
    .split(/[\r\n]+/)
    .filter((part) => part.trim())
    .join(' & ');
  const command = env[variableName(env, 'COMSPEC')] ?? 'cmd.exe';
  return { command, args: ['/d', '/e:on', '/v:off', '/s', '/c', `"${whole}"`], verbatim: true, cwd, env };
}

/** npm installs every program as a batch file, which only cmd.exe can start. */
export function withoutBatchFile(launch: Launch): Launch {
  const { command, args } = launch;
  return /\.(?:cmd|bat)$/i.test(command) ? cmdLaunch(quoteForCmd([command, ...args]), launch) : launch;
}
