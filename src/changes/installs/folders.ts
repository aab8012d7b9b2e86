import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { onAbort } from '../../system/abort';
import { describeExit, type Processes } from '../../system/child';
import { codeOf } from '../../system/errors';
import { isBusy, rename } from '../../system/rename';

export type Copier = Pick<Processes, 'spawn'>;

/** `to` must not exist. On Linux, `cp` is three times as fast as Node.js, and keeps the work out of the editor's process. */
export async function copyFolder(copier: Copier, from: string, to: string, signal: AbortSignal): Promise<void> {
  if (process.platform !== 'linux') {
    const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
    return fs.promises.cp(from, to, { ...options, mode: fs.constants.COPYFILE_FICLONE });
  }
  const launch = {
    command: 'cp',
    args: ['-a', '--', from, to],
    cwd: '/',
    env: { PATH: process.env.PATH ?? '' },
    stdin: '',
  };
  const child = await copier.spawn(launch);
  const stopListening = onAbort(signal, () => void child.end());
  child.stdout.resume();
  const [said, exit] = await Promise.all([text(child.stderr), child.exited]).finally(stopListening);
  signal.throwIfAborted();
  if (exit.code !== 0) throw new Error(`cp ${describeExit(exit)}: ${said.trim().slice(-1000)}`);
}

/** Also a file, and also to another disk. What cannot be moved is copied. */
export async function moveFolder(copier: Copier, from: string, to: string, signal: AbortSignal): Promise<void> {
  await fs.promises.mkdir(path.dirname(to), { recursive: true });
  await rename(from, to).catch((error: unknown) => {
    if (codeOf(error) !== 'EXDEV' && !isBusy(error)) throw error;
    return copyFolder(copier, from, to, signal);
  });
}

export function erase(folder: string): Promise<void> {
  return fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 3 });
}
