import { parse as parseJsonc } from 'jsonc-parser';
import fs from 'node:fs/promises';
import os from 'node:os';
import type { Environment } from '../../system/child';

const MAX_BYTES = 16 * 2 ** 20;

/** The home folder as an agent with this environment sees it. */
export function homeIn(env: Environment): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) ?? os.homedir();
}

/** The text of one of an agent's own files. It is empty if the file cannot be read, which is for the agent to report. */
export async function readText(file: string): Promise<string> {
  try {
    // A repository can put a link to a device or a pipe there.
    const stats = await fs.stat(file);
    return stats.isFile() && stats.size <= MAX_BYTES ? await fs.readFile(file, 'utf8') : '';
  } catch {
    return '';
  }
}

export async function readJson(file: string): Promise<unknown> {
  return parseJsonc(await readText(file));
}

/** Undefined for a file that is not TOML. */
export async function readToml(file: string): Promise<unknown> {
  const [{ parse }, text] = await Promise.all([import('smol-toml'), readText(file)]);
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** The names in a folder, in order. There are none if it cannot be listed. */
export async function namesIn(folder: string): Promise<string[]> {
  return (await fs.readdir(folder).catch(() => [])).sort();
}
