import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { EaState } from '../../agents/ea-state';
import type { ScheduledEvent } from '../../agents/events';
import { Refusal } from '../../operations/refusal';
import { messageOf } from '../../system/errors';
import { nextOccurrence } from '../calendar';
import { numeric } from './context';

const MAX_EVENTS = 1000;
const MAX_SECONDS = 100 * 365 * 86_400;

/** The part of an operation's input that says when. */
export const timing = z.strictObject({
  delay_seconds: numeric(z.number().min(0).max(MAX_SECONDS)).optional(),
  at: z.string().optional().describe('ISO 8601, such as 2030-01-31T09:00:00+01:00. Without a zone it is local time.'),
  recurring_seconds: numeric(z.number().min(1).max(MAX_SECONDS))
    .optional()
    .describe('Repeat the event at this interval.'),
  cron: z
    .string()
    .optional()
    .describe('A cron pattern in local time, such as "0 9 * * 1-5". Give no other time with it.'),
});
type Timing = z.infer<typeof timing>;

/** The id and the times of a new event of that EA. */
export function slotIn(
  eaState: EaState,
  input: Timing,
  now: number,
): Pick<ScheduledEvent, 'id' | 'due' | 'everySeconds' | 'cron'> {
  const due = firstOccurrence(input, now);
  if (eaState.events.size >= MAX_EVENTS)
    throw new Refusal(`There are already ${MAX_EVENTS} events. Cancel some first.`);
  return { id: randomBytes(6).toString('hex'), due, everySeconds: input.recurring_seconds, cron: input.cron };
}

/** With no time given: at once, or after one period if it recurs. */
function firstOccurrence({ delay_seconds, at, recurring_seconds, cron }: Timing, now: number): number {
  if (cron !== undefined) {
    if ((delay_seconds ?? at ?? recurring_seconds) !== undefined)
      throw new Refusal('"cron" cannot be combined with another time. Leave out the other times.');
    return firstByCron(cron, now);
  }
  if (at === undefined) return now + Math.round((delay_seconds ?? recurring_seconds ?? 0) * 1000);
  if (delay_seconds !== undefined) throw new Refusal('Give "at" or "delay_seconds", not both.');
  // JavaScript would read a bare date as UTC, and February 30 as a day in March.
  const full = (/^\d{4}-\d\d-\d\d$/.test(at) ? `${at}T00:00` : at).replace(' ', 'T');
  const [, date = ''] = /^(\d{4}-\d\d-\d\d)T/.exec(full) ?? [];
  const time = z.iso.date().safeParse(date).success ? Date.parse(full) : NaN;
  if (Number.isNaN(time)) throw new Refusal(`"${at}" is not an ISO 8601 time such as 2030-01-31T09:00:00+01:00.`);
  return time;
}

function firstByCron(cron: string, now: number): number {
  let first: number | undefined;
  try {
    first = nextOccurrence({ due: now, cron }, now);
  } catch (error) {
    throw new Refusal(`"${cron}" is not a cron pattern: ${messageOf(error)}`);
  }
  if (first === undefined) throw new Refusal(`The cron pattern "${cron}" never comes due.`);
  return first;
}
