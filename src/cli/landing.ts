import { Option, type Command } from 'commander';
import type { Client } from '../controller/client';
import type { ChangeView } from '../landing/view';
import { Refusal } from '../operations/refusal';
import { finish } from './command';
import { callAndShow } from './operations';
import { print, printJson, tell } from './output';
import { EXIT, interruption, withController, type Flags } from './session';

interface LandFlags extends Flags {
  all?: true;
  undo?: true;
  discard?: true;
}

export function addLandingCommands(program: Command): void {
  program
    .command('land')
    .description('verify changes and land them on your branch, or list those that wait')
    .argument('[changes...]', 'ids, or the names of their authors or tasks')
    .addOption(
      new Option('--all', 'every change that waits for review or to land, oldest first').conflicts(['undo', 'discard']),
    )
    .addOption(new Option('--undo', 'take back the last landing, or that of the change').conflicts('discard'))
    .option('--discard', 'give the change up; its branch stays')
    .action((names: string[], _options, command: Command) => finish(command, (flags) => land(names, flags)));
}

/** For the end of a command: what the agents did may not be in the folder yet. */
export async function tellUnlanded(client: Client, run?: string): Promise<void> {
  const changes = (await client.call('list_changes', {})).changes.filter(
    (change) => change.run === (run ?? change.run),
  );
  if (changes.length > 0)
    tell(`Not landed:\n${changesText({ changes })}\n"cadre land ID" or "cadre land --all" lands them.`);
}

function changesText({ changes }: { changes: ChangeView[] }): string {
  const lines = changes.flatMap(({ id, status, verified, files, title, branch, reason, flags }) => {
    const state = status === 'pending' ? `waits for review, ${verified ? 'verified' : 'unverified'}` : status;
    const notes = [reason?.split('\n')[0], ...flags].flatMap((note) => (note ? `    ${note}` : []));
    return [`${id}  ${state}  ${files} ${files === 1 ? 'file' : 'files'} on ${branch}  ${title}`, ...notes];
  });
  return lines.join('\n') || 'No change waits to land.';
}

function land(names: string[], flags: LandFlags): Promise<number> {
  const [change] = names;
  if (flags.all && change !== undefined) throw new Refusal('Name changes or give --all, not both.');
  if ((flags.undo ?? flags.discard) && names.length > 1) throw new Refusal('Name one change.');
  if (flags.discard) {
    if (change === undefined) throw new Refusal('Name the change first: cadre land ID --discard');
    return callAndShow(
      flags,
      'discard_change',
      { change },
      ({ id, branch }) => `Discarded ${id}. Its work stays on ${branch}.`,
    );
  }
  if (change === undefined && !flags.all && !flags.undo) return callAndShow(flags, 'list_changes', {}, changesText);

  const interrupted = interruption().then(() => EXIT.interrupted);
  return withController(flags, { command: 'land', isBrief: true }, (client) =>
    Promise.race([flags.undo ? undo(client, change, flags) : landEach(client, names, flags), interrupted]),
  );
}

async function undo(client: Client, change: string | undefined, { json }: Flags): Promise<number> {
  const result = await client.call('undo_landing', { change });
  if (json) printJson(result);
  else print(`Undid ${result.id} with ${result.commit.slice(0, 8)}.`);
  return EXIT.success;
}

async function landEach(client: Client, names: string[], { json }: Flags): Promise<number> {
  // Every name is looked up first, so that a mistake in one lands none.
  const named = await Promise.all(names.map(async (change) => (await client.call('get_change', { change })).change));
  const waiting = async (): Promise<ChangeView[]> =>
    (await client.call('list_changes', {})).changes.filter(
      ({ status }) => status === 'pending' || status === 'blocked',
    );
  const changes = [];
  for (const { id } of names.length > 0 ? named : await waiting()) {
    tell(`Landing ${id}…`);
    const result = await client.call('land_change', { change: id });
    if (!json) print(`${id}: ${result.message}`);
    changes.push(result);
  }
  const success = changes.every(({ landed, status }) => landed || status === 'empty');
  if (json) printJson({ success, changes });
  else if (changes.length === 0) print(changesText({ changes: [] }));
  return success ? EXIT.success : EXIT.failed;
}
