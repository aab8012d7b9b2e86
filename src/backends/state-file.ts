import fs from 'node:fs/promises';
import path from 'node:path';
import type { BackendContext } from './contract';

/** Writes a file for one agent that only the user can read, and gives its path. */
export async function stateFile({ stateDir }: BackendContext, name: string, text: string): Promise<string> {
  const file = path.join(stateDir, name);
  await fs.mkdir(stateDir, { recursive: true, mode: 0o700 });
  await fs.writeFile(file, text, { mode: 0o600 });
  return file;
}
