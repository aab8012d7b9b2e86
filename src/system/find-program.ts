import path from 'node:path';
import which from 'which';
import type { Launch } from './child';
import { variableName } from './variables';

/** The absolute path of the program that `command` would start in `cwd` with `env`. */
export async function findProgram(
  command: string,
  { cwd, env }: Pick<Launch, 'cwd' | 'env'>,
): Promise<string | undefined> {
  const isName = path.basename(command) === command;
  const folders = isName ? (env[variableName(env, 'PATH')] ?? '/usr/bin:/bin').split(path.delimiter) : ['.'];
  const options = { pathExt: env[variableName(env, 'PATHEXT')], nothrow: true } as const;
  // `which` gets whole paths. It would resolve others against this process's folder, and on Windows look there first.
  for (const folder of folders) {
    if (folder === '' && process.platform === 'win32') continue;
    const found = await which(path.resolve(cwd, folder.replace(/^"(.*)"$/, '$1'), command), options);
    if (found) return found;
  }
  return undefined;
}
