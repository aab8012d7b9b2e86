import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../system/errors';

/** A new file for output that is too long for the model. */
export function outputFileIn(stateDir: string): string {
  return path.join(stateDir, 'output', `${randomBytes(6).toString('hex')}.log`);
}

/** A tool's result in about `limit` characters: its head, its tail, and the name of a file that has all of it. */
export async function fitResult(text: string, limit: number, stateDir: string): Promise<string> {
  if (text.length <= limit) return text;
  const file = outputFileIn(stateDir);
  const where = await fs
    .mkdir(path.dirname(file), { recursive: true, mode: 0o700 })
    .then(() => fs.writeFile(file, text, { mode: 0o600 }))
    .then(
      () => `The whole output is in ${file}`,
      (error: unknown) => `It could not be saved: ${messageOf(error)}`,
    );
  const half = Math.floor(limit / 2);
  return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters left out. ${where} …]\n${text.slice(-half)}`;
}
