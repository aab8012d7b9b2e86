import type { EventView, ProjectView } from '../../../src/agents/overview';
import { count, span } from './figures';

/** Absent for an event that fires once. */
export function cadenceOf({ everySeconds, cron }: EventView): string | undefined {
  if (cron !== undefined) return /^\d+ \d+ \* \* \*$/.test(cron) ? 'every day' : `cron ${cron}`;
  return everySeconds === undefined ? undefined : `every ${span(everySeconds * 1000)}`;
}

export function receiverOf({ receiver }: EventView): string {
  return receiver === 'ea' ? 'EA' : receiver;
}

export function projectProgress({ tasks: { total, done } }: ProjectView): string {
  return total === 0 ? 'No tasks yet' : `${done}/${count(total, 'task')}`;
}
