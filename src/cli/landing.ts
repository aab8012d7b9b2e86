import { Option, type Command } from 'commander';
import { inOrderOfLanding } from '../changes/landing-order';
import { isClosed } from '../changes/state';
import type { ChangeView } from '../changes/view';
import { keptText } from '../changes/wording';
import type { OutputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import type { GoalResult } from '../ea/goals/view';
import { Refusal } from '../operations/refusal';
import { finish, permission } from './command';
import { goalNamed, watchGoal } from './follow-goal';
import { goalText } from './goal-text';
import { callAndShow } from './operations';
import { print, printJson, tell } from './output';
import { reportInterrupted, EXIT, interruption, withController, type Flags } from './session';

interface LandFlags extends Flags {
  all?: true;
  undo?: true;
  discard?: true;
  cancel?: true;
  message?: string;
}

export function addLandingCommands(program: Command): void {
  program
    .command('land')
    .description('verify goals or changes and land them on your branch, or list the changes that wait')
    .argument('[names...]', 'goals or changes; you can also name a change by its author or task')
    .addOption(
      new Option('--all', 'land every waiting change that is not held, oldest first').conflicts(['undo', 'discard']),
    )
    .addOption(
      new Option('--undo', 'revert the last landing, or that of the named goal or change').conflicts('discard'),
    )
    .option('--discard', 'give up the goal or change; the branch of each change stays')
    .addOption(
      new Option('--cancel', "cancel the named change's verification, or else the test that is running").conflicts([
        'all',
        'undo',
        'discard',
        'message',
      ]),
    )
    .addOption(
      new Option('--message <text>', 'the commit message for the change').conflicts(['all', 'undo', 'discard']),
    )
    .addOption(permission())
    .action((names: string[], _options, command: Command) => finish(command, (flags) => land(names, flags)));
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
  if ((flags.undo ?? flags.discard ?? flags.cancel ?? flags.message) !== undefined && names.length > 1)
    throw new Refusal('Name one change.');
  if (change === undefined && (flags.discard ?? flags.message) !== undefined)
    throw new Refusal(`Name the change first: cadre land ID ${flags.discard ? '--discard' : '--message TEXT'}`);
  const cancelled = (ids: string[]): string => `Cancelled the verification of ${ids.join(', ')}. Its work stays.`;
  if (flags.cancel)
    return change === undefined
      ? callAndShow(flags, 'cancel_verify', {}, ({ changes }) => cancelled(changes))
      : callAndShow(flags, 'cancel_landing', { change }, ({ id }) => cancelled([id]));
  if (flags.discard && change !== undefined)
    return withController(flags, undefined, (client) => discard(client, change, flags));
  if (change === undefined && !flags.all && !flags.undo) return callAndShow(flags, 'list_changes', {}, changesText);

  const interrupted = interruption();
  return withController(flags, { command: 'land', isBrief: true }, async (client) => {
    const work = flags.undo ? undo(client, change, flags) : landEach(client, names, flags);
    const code = await Promise.race([work, interrupted]);
    return typeof code === 'number' ? code : reportInterrupted(flags);
  });
}

async function discard(client: Client, name: string, { json }: Flags): Promise<number> {
  const isGoal = (await goalNamed(client, name)) !== undefined;
  const result = await (isGoal
    ? client.call('discard_goal', { goal: name })
    : client.call('discard_change', { change: name }));
  const kept = 'changes' in result ? result.changes.filter(({ status }) => status === 'discarded') : [result];
  if (json) printJson(result);
  else if ('pull' in result && result.pull)
    print(`Discarded ${result.id}. Close its pull request yourself. ${result.pull.summary}`);
  else print(`Discarded ${result.id}. Its work stays on ${kept.map(({ branch }) => branch).join(', ')}.`);
  return EXIT.success;
}

async function undo(client: Client, change: string | undefined, { json }: Flags): Promise<number> {
  const result = await client.call('undo_landing', { change });
  const { changes, commit, kept } = result;
  if (json) printJson(result);
  else print(`Undid ${changes.join(', ')} with ${commit.slice(0, 8)}.\n${keptText(kept)}`.trim());
  return EXIT.success;
}

/** Why `--all` skips a change, or undefined if it lands it. */
function reasonToSkip(change: ChangeView): string | undefined {
  const { id, status, held = '', waits } = change;
  if (isHeld(change)) return `Skipped, since it is held. ${held} "cadre land ${id}" lands it.`;
  if (waits) return undefined;
  return status === 'failed' ? 'Skipped, since it has failed.' : 'Skipped, since its author has not finished it.';
}

function isHeld({ held, waits, status }: ChangeView): boolean {
  return held !== undefined && (waits || status === 'stopped');
}

async function landEach(client: Client, names: string[], { json, all, message: text }: LandFlags): Promise<number> {
  const { changes: listed } = await client.call('list_changes', {});
  const resting = inOrderOfLanding(all ? listed : []).filter(
    ({ waits, status }) => waits || status === 'failed' || status === 'stopped',
  );
  const skipped = resting.flatMap((change) => {
    const message = reasonToSkip(change);
    return message === undefined ? [] : { id: change.id, status: change.status, held: isHeld(change), message };
  });
  // All are looked up first, so that a mistake in one name lands none, and nothing that is written meanwhile lands.
  const wanted = all ? resting.filter((each) => !reasonToSkip(each)).map(({ id }) => id) : names;
  const found = all ? [] : await Promise.all(names.map((name) => goalNamed(client, name)));
  if (text !== undefined && found[0])
    throw new Refusal('Each change of a goal has a message of its own. Name the change.');
  const named = await Promise.all(
    wanted.filter((_name, at) => !found[at]).map((change) => client.call('get_change', { change })),
  );
  const chosen = await withDependencies(client, named, listed);
  if (text !== undefined) await client.call('set_commit_message', { change: named[0]?.change.id ?? '', message: text });

  const goals = [];
  for (const goal of found.filter((each) => each !== undefined)) goals.push(await landGoal(client, goal, json));
  for (const { change } of chosen) tell(`Landing ${change.id}…`);
  const isNamed = (id: string): boolean => !all && named.some((each) => each.change.id === id);
  const { changes } = await client.call('land_changes', {
    changes: chosen.map(({ change: { id }, tree }) => ({
      change: id,
      tree,
      unless_held: isNamed(id) ? undefined : true,
    })),
  });
  if (!json) for (const { id, message } of changes) print(`${id}: ${message}`);
  const success =
    goals.every(({ landed, goal }) => landed && goal.changes.every(isClosed)) &&
    changes.every(({ landed, status }) => landed || status === 'empty') &&
    !skipped.some(({ held }) => held || changes.length === 0);
  if (json) printJson({ success, changes, skipped, ...(goals.length > 0 && { goals }) });
  else for (const { id, message } of skipped) print(`${id}: ${message}`);
  if (!json && goals.length + changes.length + skipped.length === 0) print(changesText({ changes: [] }));
  return success ? EXIT.success : EXIT.failed;
}

type Found = OutputOf<'get_change'>;

/** Puts each change after the changes that it builds on, adding those that wait to land and are not held. */
async function withDependencies(client: Client, named: Found[], open: ChangeView[]): Promise<Found[]> {
  const chosen = new Map<string, Found>();
  const seen = new Set<string>();
  async function add(found: Found): Promise<void> {
    const { id, after } = found.change;
    if (seen.has(id)) return;
    seen.add(id);
    for (const change of after) {
      const waits = open.some((each) => each.id === change && !reasonToSkip(each));
      const earlier =
        named.find((each) => each.change.id === change) ?? (waits && (await client.call('get_change', { change })));
      if (earlier) await add(earlier);
    }
    chosen.set(id, found);
  }
  for (const found of named) await add(found);
  return [...chosen.values()];
}

async function landGoal(client: Client, goal: GoalResult, json: boolean | undefined): Promise<OutputOf<'land_goal'>> {
  tell(`Landing ${goal.id}…`);
  const watching = watchGoal(client, goal);
  const result = await client.call('land_goal', { goal: goal.id }).finally(() => watching.dispose());
  if (!json) print(`${goal.id}: ${result.message}`);
  tell(`\n${goalText(result.goal)}`);
  return result;
}
