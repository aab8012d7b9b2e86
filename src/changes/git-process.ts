import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { onAbort } from '../system/abort';
import type { Launch, Processes } from '../system/child';

export class GitError extends Error {}

export interface Ran {
  code: number;
  stdout: Buffer;
  stderr: Buffer;
}

export function start({ command, args, cwd, env }: Launch): ChildProcessWithoutNullStreams {
  const child = spawn(command, args, { cwd, env, detached: process.platform !== 'win32', windowsHide: true });
  child.stdin.on('error', () => undefined);
  return child;
}

export async function endOf(child: ChildProcessWithoutNullStreams): Promise<Ran> {
  const [stdout, stderr] = await Promise.all([bytesOf(child.stdout), bytesOf(child.stderr), once(child, 'close')]);
  return { code: child.exitCode ?? -1, stdout, stderr };
}

export function runDirectly(launch: Launch, input: string | Buffer | undefined, signal?: AbortSignal): Promise<Ran> {
  const child = start(launch);
  child.stdin.end(input);
  const stopListening = signal && onAbort(signal, () => endGroup(child));
  return endOf(child).finally(stopListening);
}

/** Git leads a process group of its own, which its filters are in. On SIGTERM it removes its locks. */
function endGroup(child: ChildProcessWithoutNullStreams): void {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  try {
    process.kill(process.platform === 'win32' ? child.pid : -child.pid);
  } catch {
    // It has ended this moment.
  }
}

export async function runGuarded(processes: Processes, launch: Launch, signal?: AbortSignal): Promise<Ran> {
  const child = await processes.spawn(launch);
  const stopListening = signal && onAbort(signal, () => void child.end());
  const ended = Promise.all([bytesOf(child.stdout), bytesOf(child.stderr), child.exited]);
  const [stdout, stderr, { code }] = await ended.finally(stopListening);
  return { code: code ?? -1, stdout, stderr };
}

/** `buffer` of node:stream/consumers goes through a Blob, at several times the cost. */
async function bytesOf(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await once(
    stream.on('data', (chunk: Buffer) => chunks.push(chunk)),
    'end',
  );
  return Buffer.concat(chunks);
}
