import { Option, type Command } from 'commander';
import type { ChangeView } from '../changes/view';
import type { Client } from '../controller/client';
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
      new Option('--all', 'every change that waits and is not held, oldest first').conflicts(['undo', 'discard']),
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

export function checkedText({ verified, changedTests }: { verified: boolean; changedTests?: boolean }): string {
  return verified ? `verified${changedTests ? ', with changed tests' : ''}` : 'unverified';
}

function changesText({ changes }: { changes: ChangeView[] }): string {
  const lines = changes.flatMap((change) => {
    const { id, status, files, title, branch, reason, flags, kept } = change;
    const waiting = status === 'pending' ? `waits for review, ${checkedText(change)}` : status;
    const state = isHeld(change) ? 'held' : waiting;
    const why = reason?.split('\n')[0];
    const notes = [why, ...flags.filter((flag) => !why?.includes(flag)), kept].flatMap((note) =>
      note ? `    ${note}` : [],
    );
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

/** Why `--all` passes a change over. Nothing for one that it lands. */
function reasonToSkip(change: ChangeView): string | undefined {
  const { id, status, held = '', waits } = change;
  if (isHeld(change)) return `Skipped, since it is held. ${held} "cadre land ${id}" lands it.`;
  if (waits) return undefined;
  return status === 'failed' ? 'Skipped, since it has failed.' : 'Skipped, since its author has not finished it.';
}

function isHeld({ held, waits, status }: ChangeView): boolean {
  return held !== undefined && (waits || status === 'stopped');
}

async function landEach(client: Client, names: string[], { json, all }: LandFlags): Promise<number> {
  const listed = all ? (await client.call('list_changes', {})).changes : [];
  const resting = listed.filter(({ waits, status }) => waits || status === 'failed' || status === 'stopped');
  const skipped = resting.flatMap((change) => {
    const message = reasonToSkip(change);
    return message === undefined ? [] : { id: change.id, status: change.status, held: isHeld(change), message };
  });
  // All are looked up first, so that a mistake in one name lands none, and nothing that is written meanwhile lands.
  const chosen = [];
  for (const change of all ? resting.filter((each) => !reasonToSkip(each)).map(({ id }) => id) : names)
    chosen.push(await client.call('get_change', { change }));
  const changes = [];
  for (const { change, tree } of chosen) {
    tell(`Landing ${change.id}…`);
    const result = await client.call('land_change', { change: change.id, tree, unless_held: all });
    if (!json) print(`${change.id}: ${result.message}`);
    changes.push(result);
  }
  const success =
    changes.every(({ landed, status }) => landed || status === 'empty') &&
    !skipped.some(({ held }) => held || changes.length === 0);
  if (json) printJson({ success, changes, skipped });
  else for (const { id, message } of skipped) print(`${id}: ${message}`);
  if (!json && changes.length + skipped.length === 0) print(changesText({ changes: [] }));
  return success ? EXIT.success : EXIT.failed;
}
