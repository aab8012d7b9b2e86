import type { QueueView } from '../view';

/** Where a change stands in the queue, in a few words. Nothing if it is not there. */
export function placeText({ running, waiting }: QueueView, id: string): string | undefined {
  const others = running.length - 1;
  if (running.includes(id))
    return others === 0 ? 'verifying' : `verifying with ${others} ${others === 1 ? 'other' : 'others'}`;
  return waiting.includes(id) ? `number ${waiting.indexOf(id) + 1} in the queue` : undefined;
}

/** The last `count` lines that the running command has printed, as a terminal would show them. */
export function latestLines({ command }: QueueView, count: number): string[] {
  const lines = (command?.output ?? '')
    .split(/\r?\n/)
    .map((line) => line.slice(line.trimEnd().lastIndexOf('\r') + 1).trimEnd());
  return lines.filter(Boolean).slice(-count);
}
