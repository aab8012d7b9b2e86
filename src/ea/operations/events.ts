import { z } from 'zod';
import { eventViewsOf } from '../../agents/describe-overview';
import { senderOf } from '../../agents/mailroom';
import type { EventView } from '../../agents/overview';
import { threadOf } from '../../agents/threads';
import { clearInput } from '../../agents/typed-input';
import { Refusal } from '../../operations/refusal';
import { agentName, operation, prose } from './context';
import { slotIn, timing } from './timing';

const SOON_MS = 60_000;

const scheduleInput = z.strictObject({
  receiver: agentName,
  payload: prose.describe('The mail. It must make sense by itself when it arrives.'),
  ...timing.shape,
});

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
  description: 'Have mail delivered later, once or repeatedly. Use it instead of sleeping or polling.',
  for: 'anyone',
  input: scheduleInput,
  async run(input, { caller, org, scope, signal }) {
    const { payload, recurring_seconds: everySeconds, cron } = input;
    const { clock } = org.services;
    const slot = slotIn(org.eaStateOf(scope.findReader(input.receiver)), input, clock.now());
    if (scope.self && (everySeconds ?? cron) !== undefined && org.member(scope.findReader(input.receiver)).inTerminal) {
      throw new Refusal('Only the user may schedule a recurring event for a terminal agent.');
    }
    await clearInput(org, scope.self, scope.findReader(input.receiver), payload, signal);
    const receiver = scope.findReader(input.receiver);
    org.mailroom.admitScheduled(caller.kind === 'outsider' ? 'outsider' : scope.self, receiver);
    const { key, name, ea } = receiver;
    // What an outside client schedules for one time follows from no agent's turn, and so is no part of a loop.
    const mayLoop = caller.kind !== 'outsider' || (everySeconds ?? cron) !== undefined;
    const event = {
      ...slot,
      from: senderOf(scope.self),
      receiver: key,
      payload,
      thread: threadOf(scope.self),
      soon: mayLoop && Math.min(slot.due - clock.now(), (everySeconds ?? Infinity) * 1000) < SOON_MS,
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
  run: (_input, { org, scope }) => ({ events: eventViewsOf(org.state, scope.eaState).map(listing) }),
});

export const cancelEvent = operation({
  name: 'cancel_event',
  description: 'Cancel a scheduled event, with all its later occurrences.',
  for: 'anyone',
  input: z.strictObject({ event_id: z.string() }),
  async run({ event_id: id }, { org, scope }) {
    const eaStates = scope.self ? [scope.eaState] : [...org.state.eaStates.values()];
    const event = eaStates.find(({ events }) => events.has(id))?.events.get(id);
    if (!event)
      throw new Refusal(`There is no event "${id}". It may have fired already; list_events has those to come.`);
    if (event.team && scope.self) throw new Refusal('Only the user may cancel a scheduled run.');
    await org.record({ kind: 'unscheduled', key: event.receiver, id });
    return { id, status: 'cancelled' };
  },
});
