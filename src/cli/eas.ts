import type { Command } from 'commander';
import type { OutputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import { Refusal } from '../operations/refusal';
import { oneLine } from '../system/excerpt';
import { didYouMean } from '../system/suggest';
import { finish } from './command';
import { callAndShow } from './operations';
import { table } from './output';
import { withController, type Flags } from './session';

/** Finds an EA by its name, or else by its id. With neither, gives the active one. */
export async function findEa(client: Client, given?: string): Promise<OutputOf<'list_eas'>['eas'][number]> {
  const wanted = given ?? (await client.call('get_active_ea', {})).name;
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
    .description('list the executive assistants; * marks the active one')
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
    .description('add an executive assistant')
    .argument('<name>', 'its name')
    .argument('[description]', 'what it is for')
    .action((name: string, description?: string) =>
      finish(ea, (flags) =>
        callAndShow(flags, 'create_ea', { name, description }, ({ id }) => `Created "${name}" as EA ${id}.`),
      ),
    );
  ea.command('switch')
    .description('choose the active executive assistant, which the other commands act on')
    .argument('<name>', 'its name or id')
    .action((wanted: string) =>
      finish(ea, async (flags) =>
        callAndShow(flags, 'switch_ea', await withId(flags, wanted), ({ name }) => `"${name}" is active.`),
      ),
    );
  ea.command('delete')
    .description('delete an executive assistant, with its workers, projects, notes and events')
    .argument('<name>', 'its name or id')
    .action((wanted: string) =>
      finish(ea, async (flags) =>
        callAndShow(flags, 'delete_ea', await withId(flags, wanted), () => `Deleted "${wanted}".`),
      ),
    );
  ea.command('log')
    .description('print the reasons that agents have logged for their actions')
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
    .description('print what the active executive assistant is told when it starts')
    .action(() => finish(ea, (flags) => callAndShow(flags, 'get_prompt', {}, ({ prompt }) => prompt)));
}
