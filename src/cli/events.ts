import type { Command } from 'commander';
import fs from 'node:fs';
import path from 'node:path';
import type { OutputOf } from '../controller/catalogue';
import { oneLine } from '../system/excerpt';
import { finish, seconds } from './command';
import { callAndShow } from './operations';
import { table } from './output';
import { OR_STANDARD_INPUT, textOf } from './standard-input';

interface Timing {
  in?: number;
  at?: string;
  every?: number;
  cron?: string;
}

function withTiming(command: Command): Command {
  return command
    .option('--in <duration>', 'after a delay, such as 90s, 10m, 2h or 1d', seconds)
    .option('--at <time>', 'at an ISO 8601 time')
    .option('--every <duration>', 'repeatedly, at this interval', seconds)
    .option('--cron <pattern>', 'by a cron pattern, in local time');
}

function timingInput({ in: delay, at, every, cron }: Timing) {
  return { delay_seconds: delay, at, recurring_seconds: every, cron };
}

function dueText({ id, at }: OutputOf<'schedule_run'>): string {
  return `Event ${id} is due at ${at}. It fires while a window or "cadre serve" holds this folder.`;
}

export function addEventCommands(program: Command): void {
  const event = program.command('event').description('schedule a message, or a run of a team');
  withTiming(event.command('schedule'))
    .description('send an agent a message later, once or repeatedly')
    .argument('<receiver>', 'a worker, or "ea" for the executive assistant')
    .argument('<payload>', `the message; ${OR_STANDARD_INPUT}`)
    .action(async (receiver: string, payload: string, timing: Timing) => {
      const input = { receiver, payload: await textOf(payload), ...timingInput(timing) };
      return finish(event, (flags) => callAndShow(flags, 'schedule_event', input, dueText));
    });
  withTiming(event.command('run'))
    .description('run a team later, once or repeatedly')
    .argument('<file>', 'a team file')
    .option('--goal <text>', 'the goal of a team with no tasks, whose plan then runs without approval')
    .action((file: string, { goal, ...timing }: Timing & { goal?: string }) =>
      finish(event, (flags) => {
        const input = { file: fs.existsSync(file) ? path.resolve(file) : file, goal, ...timingInput(timing) };
        return callAndShow(flags, 'schedule_run', input, dueText);
      }),
    );
  event
    .command('list')
    .description('list the scheduled events')
    .action(() => finish(event, (flags) => callAndShow(flags, 'list_events', {}, eventsText)));
  event
    .command('cancel')
    .description('cancel a scheduled event')
    .argument('<id>', "the event's id")
    .action((id: string) =>
      finish(event, (flags) => callAndShow(flags, 'cancel_event', { event_id: id }, () => `Cancelled ${id}.`)),
    );
}

function eventsText({ events }: OutputOf<'list_events'>): string {
  const rows = events.map(({ id, at, recurring_seconds: every, cron, receiver, payload }) => [
    id,
    at,
    cron ?? (every ? `every ${every} s` : ''),
    receiver,
    oneLine(payload, 60),
  ]);
  return events.length === 0 ? 'No events.' : table([['EVENT', 'DUE', 'REPEATS', 'FOR', 'MAIL'], ...rows]);
}
