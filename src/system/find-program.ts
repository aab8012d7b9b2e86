import path from 'node:path';
import which from 'which';
import type { Launch } from './child';
import { variableName } from './variables';

/** The absolute path of the program that `command` would start in `cwd` with `env`. */
export async function findProgram(
  command: string,
  { cwd, env }: Pick<Launch, 'cwd' | 'env'>,
): Promise<string | undefined> {
  // `which` resolves relative paths against this process's folder, and takes this process's PATH for an empty one.
  const folders = (env[variableName(env, 'PATH')] ?? '/usr/bin:/bin').split(path.delimiter);
  const search = folders.map((folder) => path.resolve(cwd, folder.replace(/^"(.*)"$/, '$1'))).join(path.delimiter);
  const target = path.basename(command) === command ? command : path.resolve(cwd, command);
  const found = await which(target, { path: search, pathExt: env[variableName(env, 'PATHEXT')], nothrow: true });
  return found ?? undefined;
}
