import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import { messageOf } from '../../system/errors';
import { nextOccurrence } from '../calendar';
import { eventViewsOf } from '../describe-standing';
import { senderOf } from '../mail';
import type { EventView } from '../standing';
import { clearInput } from '../typed-input';
import { threadOf } from '../threads';
import { agentName, numeric, operation, prose } from './context';

const MAX_EVENTS = 1000;
const SOON_MS = 60_000;
const MAX_SECONDS = 100 * 365 * 86_400;

const scheduleInput = z.strictObject({
  receiver: agentName,
  payload: prose.describe('The mail. It must make sense by itself when it arrives.'),
  delay_seconds: numeric(z.number().min(0).max(MAX_SECONDS)).optional(),
  at: z.string().optional().describe('ISO 8601, such as 2030-01-31T09:00:00+01:00. Without a zone it is local time.'),
  recurring_seconds: numeric(z.number().min(1).max(MAX_SECONDS)).optional().describe('Repeats from the first time on.'),
  cron: z.string().optional().describe('Instead of the three above, in local time: "0 9 * * 1-5".'),
});

/** With no time given: at once, or after one period if it recurs. */
function firstOccurrence({ delay_seconds, at, recurring_seconds, cron }: z.infer<typeof scheduleInput>): number {
  const now = Date.now();
  if (cron !== undefined) {
    if ((delay_seconds ?? at ?? recurring_seconds) !== undefined)
      throw new Refusal('"cron" says it all. Leave out the other times.');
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

function listing({ id, sender, receiver, payload, due, everySeconds, cron, ea }: EventView) {
  return {
    id,
    sender,
    receiver,
    payload,
    at: new Date(due).toISOString(),
    recurring_seconds: everySeconds ?? null,
    cron: cron ?? null,
    ea_id: ea,
  };
}

export const scheduleEvent = operation({
  name: 'schedule_event',
  description: 'Have mail delivered later, once or again and again. Use it instead of sleeping or polling.',
  for: 'anyone',
  input: scheduleInput,
  async run(input, { org, scope, signal }) {
    const { payload, recurring_seconds: everySeconds, cron } = input;
    const due = firstOccurrence(input);
    if (scope.self && (everySeconds ?? cron) !== undefined && org.member(scope.findLive(input.receiver)).inTerminal) {
      throw new Refusal('Only the user may have something typed into a terminal again and again.');
    }
    await clearInput(org, scope.self, scope.findLive(input.receiver), payload, signal);
    const { key, name, ea } = scope.findLive(input.receiver);
    if (org.officeOf({ ea }).events.size >= MAX_EVENTS)
      throw new Refusal(`There are already ${MAX_EVENTS} events. Cancel some first.`);
    const event = {
      id: randomBytes(6).toString('hex'),
      from: senderOf(scope.self),
      receiver: key,
      payload,
      due,
      everySeconds,
      cron,
      thread: threadOf(scope.self),
      soon: Math.min(due - Date.now(), (everySeconds ?? Infinity) * 1000) < SOON_MS,
    };
    await org.record({ kind: 'scheduled', key, event });
    return listing({ ...event, ea, agent: key, receiver: name, sender: scope.self?.name ?? 'the user' });
  },
});

export const listEvents = operation({
  name: 'list_events',
  description: 'List the scheduled events, soonest first.',
  for: 'anyone',
  readOnly: true,
  input: z.strictObject({}),
  run: (_input, { org, scope }) => ({ events: eventViewsOf(org.state, scope.office).map(listing) }),
});

export const cancelEvent = operation({
  name: 'cancel_event',
  description: 'Cancel a scheduled event, with all its later occurrences.',
  for: 'anyone',
  input: z.strictObject({ event_id: z.string() }),
  async run({ event_id: id }, { org, scope }) {
    const offices = scope.self ? [scope.office] : [...org.state.offices.values()];
    const event = offices.find(({ events }) => events.has(id))?.events.get(id);
    if (!event)
      throw new Refusal(`There is no event "${id}". It may have fired already; list_events has those to come.`);
    await org.record({ kind: 'unscheduled', key: event.receiver, id });
    return { id, status: 'cancelled' };
  },
});
