import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import type { OutputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import { identityIn } from '../controller/identity';
import { Refusal } from '../operations/refusal';
import { Disposables } from '../system/disposable';
import { oneLine } from '../system/excerpt';
import type { RunResult } from '../teams/describe';
import { reportAnswer } from './ask';
import { tellUnlanded } from './landing';
import { print, printJson, table, tell } from './output';
import { showProgress } from './progress';
import { canPrompt, promptForRequests } from './prompt';
import { showRun, summaryLine } from './run-progress';
import { EXIT, folderOf, interruption, withController, type Flags } from './session';

const POLL_MS = 250;

export function run(file: string, flags: Flags & { goal?: string; planOnly?: boolean }): Promise<number> {
  const { goal, planOnly, permission } = flags;
  // With --cwd, a relative path may be meant from either folder.
  const team = path.resolve(fs.existsSync(file) ? '.' : folderOf(flags), file);
  return follow('run', flags, (client) =>
    client.call('run_team', { file: team, goal, plan_only: planOnly, permission }),
  );
}

export function resume(id: string | undefined, flags: Flags): Promise<number> {
  return follow('resume', flags, async (client) => {
    try {
      return await client.call('resume_run', { run_id: id });
    } catch (error) {
      // With no run to go on with, there may still be agents, as after a `cadre ask` that was killed.
      if (!(error instanceof Refusal) || id !== undefined || identityIn(process.env)) throw error;
      if ((await client.call('resume_interrupted', {})).agents.length === 0) throw error;
      return undefined;
    }
  });
}

/** Sees the agents' work through, and prints the EA's answer. */
async function followAgents(client: Client, interrupted: Promise<unknown>, flags: Flags): Promise<number> {
  const answer = await Promise.race([client.call('await_answer', {}), interrupted.then(() => undefined)]);
  return answer ? reportAnswer(client, answer, flags) : EXIT.interrupted;
}

function follow(
  command: string,
  flags: Flags,
  start: (client: Client) => Promise<{ run_id: string } | undefined>,
): Promise<number> {
  const interrupted = interruption();
  return withController(flags, { command, isBrief: true, forAgents: true, ownPermission: true }, async (client) => {
    if (identityIn(process.env)) return report(await poll(client, (await start(client))?.run_id ?? ''), flags);
    const watching = new Disposables();
    try {
      if (canPrompt()) watching.add(promptForRequests(client));
      const since = Date.now();
      const run_id = (await start(client))?.run_id;
      watching.add(showProgress(client, { mentionRequests: !canPrompt(), run: run_id, since }));
      if (run_id === undefined) return await followAgents(client, interrupted, flags);
      watching.add(showRun(client, run_id, since));
      const ended = client.call('await_run', { run_id });
      const wasInterrupted = typeof (await Promise.race([ended, interrupted])) === 'string';
      if (wasInterrupted) await client.call('cancel_run', { run_id });
      const result = await ended;
      watching.dispose();
      const code = report(result, flags);
      if (result.tasks.some(({ landing }) => landing !== undefined)) await tellUnlanded(client, run_id);
      if (wasInterrupted) tell(`"cadre resume ${run_id}" goes on from here.`);
      return wasInterrupted ? EXIT.interrupted : code;
    } finally {
      watching.dispose();
    }
  });
}

/** An agent may neither watch nor wait. */
async function poll(client: Client, id: string): Promise<RunResult> {
  for (;;) {
    const result = await client.call('get_run', { run_id: id });
    if (!['planning', 'approval', 'running', 'answering'].includes(result.phase)) return result;
    await sleep(POLL_MS);
  }
}

function report(result: RunResult, { json }: Flags): number {
  const { plan, output, success } = result;
  // A plan is printed as it is, since it is a file to be saved.
  if (plan !== undefined && !json) process.stdout.write(plan);
  else if (json) printJson(plan === undefined ? result : load(plan));
  else if (output) print(output.trimEnd());
  tell(summaryLine(result));
  return success ? EXIT.success : EXIT.failed;
}

export function runsText({ runs }: OutputOf<'list_runs'>): string {
  const rows = runs.map(({ id, name, phase, tasks, goal = '' }) => [
    id,
    name,
    phase,
    `${tasks.completed}/${tasks.total}`,
    oneLine(goal, 60),
  ]);
  return runs.length === 0 ? 'No runs.' : table([['RUN', 'TEAM', 'PHASE', 'TASKS', 'GOAL'], ...rows]);
}
