import type { Command } from 'commander';
import type { InputOf, OutputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import { Refusal } from '../operations/refusal';
import { oneLine } from '../system/excerpt';
import { didYouMean } from '../system/suggest';
import { finish, seconds } from './command';
import { callAndShow } from './operations';
import { table } from './output';
import { withController, type Flags } from './session';

/** By name, or else by id. */
export async function findEa(client: Client, wanted: string): Promise<OutputOf<'list_eas'>['eas'][number]> {
  const { eas } = await client.call('list_eas', {});
  const found = eas.find(({ name }) => name === wanted) ?? eas.find(({ id }) => String(id) === wanted);
  if (found) return found;
  const names = eas.map(({ name }) => name);
  throw new Refusal(
    `There is no EA "${wanted}".${didYouMean(wanted, names)} EAs: ${names.join(', ')}. "cadre ea create" adds one.`,
  );
}

async function withId(flags: Flags, wanted: string): Promise<{ ea_id: number }> {
  return { ea_id: (await withController(flags, undefined, (client) => findEa(client, wanted))).id };
}

export function addEaCommands(program: Command): void {
  const ea = program.command('ea').description('manage the executive assistants');
  ea.command('list')
    .description('list them; * marks the active one')
    .action(() =>
      finish(ea, (flags) =>
        callAndShow(flags, 'list_eas', {}, ({ eas }) =>
          table([
            ['', 'ID', 'NAME', 'DESCRIPTION'],
            ...eas.map(({ is_active, id, name, description }) => [
              is_active ? '*' : '',
              String(id),
              name,
              oneLine(description, 70),
            ]),
          ]),
        ),
      ),
    );
  ea.command('create')
    .description('add one')
    .argument('<name>')
    .argument('[description]')
    .action((name: string, description?: string) =>
      finish(ea, (flags) =>
        callAndShow(flags, 'create_ea', { name, description }, ({ id }) => `Created "${name}" as EA ${id}.`),
      ),
    );
  ea.command('switch')
    .description('make one the active one, which other commands mean')
    .argument('<name>')
    .action((wanted: string) =>
      finish(ea, async (flags) =>
        callAndShow(flags, 'switch_ea', await withId(flags, wanted), ({ name }) => `"${name}" is active.`),
      ),
    );
  ea.command('delete')
    .description('delete one, with its workers, projects, notes and events')
    .argument('<name>')
    .action((wanted: string) =>
      finish(ea, async (flags) =>
        callAndShow(flags, 'delete_ea', await withId(flags, wanted), () => `Deleted "${wanted}".`),
      ),
    );
  ea.command('log')
    .description("print the active one's action log")
    .action(() =>
      finish(ea, (flags) =>
        callAndShow(
          flags,
          'read_action_log',
          {},
          ({ entries }) =>
            entries
              .map(
                ({ timestamp, agent_name, action, justification }) =>
                  `${timestamp}  ${agent_name}: ${action}\n  ${justification}`,
              )
              .join('\n') || 'Nothing yet.',
        ),
      ),
    );
  ea.command('prompt')
    .description('print what the active one is told when it starts')
    .action(() => finish(ea, (flags) => callAndShow(flags, 'get_prompt', {}, ({ prompt }) => prompt)));
}

export function addEventCommands(program: Command): void {
  const event = program.command('event').description('schedule mail');
  event
    .command('schedule')
    .description('have mail delivered later, once or again and again')
    .argument('<receiver>')
    .argument('<payload>')
    .option('--in <duration>', 'after a delay, such as 90s, 10m, 2h or 1d', seconds)
    .option('--at <time>', 'at an ISO 8601 time')
    .option('--every <duration>', 'again and again', seconds)
    .option('--cron <pattern>', 'by a cron pattern, in local time')
    .action(
      (receiver: string, payload: string, options: { in?: number; at?: string; every?: number; cron?: string }) => {
        const input: InputOf<'schedule_event'> = {
          receiver,
          payload,
          delay_seconds: options.in,
          at: options.at,
          recurring_seconds: options.every,
          cron: options.cron,
        };
        const note = 'It fires while a window or "cadre serve" holds this folder.';
        return finish(event, (flags) =>
          callAndShow(flags, 'schedule_event', input, ({ id, at }) => `Event ${id} is due at ${at}. ${note}`),
        );
      },
    );
  event
    .command('list')
    .description('list the events to come')
    .action(() => finish(event, (flags) => callAndShow(flags, 'list_events', {}, eventsText)));
  event
    .command('cancel')
    .description('cancel one')
    .argument('<id>')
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
