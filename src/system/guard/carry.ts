import type { ChildProcess } from 'node:child_process';
import type { Reports } from './reports';

/** A background child may hold the pipes for ever. */
const DRAIN_MS = 20;

/**
 * Gives a child its input, and reports its output no faster than the controller takes it. Returns what to call at the
 * child's exit, which calls back once all that the child itself wrote is reported.
 */
export function carry(child: ChildProcess, input: string, tag: string, reports: Reports): (then: () => void) => void {
  let open = 2;
  let onDrained: (() => void) | undefined;
  let patience: NodeJS.Timeout | undefined;

  function drained(): void {
    clearTimeout(patience);
    onDrained?.();
    onDrained = undefined;
  }

  // A program need not read its input.
  child.stdin?.on('error', () => undefined).end(input);
  for (const stream of ['stdout', 'stderr'] as const) {
    const pipe = child[stream];
    pipe?.on('data', (chunk: Buffer) => {
      if (!onDrained) pipe.pause();
      reports.send({ kind: 'output', tag, stream, base64: chunk.toString('base64') }, () => pipe.resume());
    });
    pipe
      ?.on('error', () => undefined)
      .on('close', () => {
        if (--open > 0) return;
        reports.sendSoon({ kind: 'closed', tag });
        drained();
      });
  }

  return (then) => {
    onDrained = then;
    if (open === 0) {
      drained();
      return;
    }
    for (const pipe of [child.stdout, child.stderr]) pipe?.resume();
    // What the child wrote is in the pipes by now, so one more poll of the event loop reads it.
    patience = setTimeout(() => setImmediate(drained), DRAIN_MS);
  };
}
