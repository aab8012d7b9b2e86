import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import type { OutputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import { identityIn } from '../controller/identity';
import type { GoalResult } from '../ea/goals/view';
import { Refusal } from '../operations/refusal';
import { Disposables } from '../system/disposable';
import { oneLine } from '../system/excerpt';
import type { RunResult } from '../teams/describe';
import { activePhase } from '../teams/events';
import { reportAnswer } from './ask';
import { followGoal, goalNamed, tellResult } from './follow-goal';
import { goalFields } from './goal-text';
import { print, printJson, table, tell } from './output';
import { showProgress } from './progress';
import { canPrompt, promptForRequests } from './prompt';
import { showRun, summaryLine } from './run-progress';
import { reportInterrupted, EXIT, folderOf, interruption, withController, type Flags } from './session';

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
      if (!(error instanceof Refusal) || identityIn(process.env)) throw error;
      // With no run to go on with, there may still be agents, as after a `cadre ask` that was killed.
      if (id === undefined && (await client.call('resume_interrupted', {})).agents.length > 0) return {};
      const stuck = id === undefined ? undefined : await goalNamed(client, id);
      if (id !== undefined && (!stuck || (stuck.id !== id && stuck.problems.length === 0))) throw error;
      const resumed = await client.call('resume_goal', { goal: id }).catch((cause: unknown) => {
        throw id === undefined && cause instanceof Refusal ? new Refusal(`${error.message} ${cause.message}`) : cause;
      });
      return { goal: resumed.id };
    }
  });
}

/** Sees the agents' work through, and prints the EA's answer. */
async function followAgents(client: Client, interrupted: Promise<unknown>, flags: Flags): Promise<number> {
  const id = (await client.call('list_goals', {})).goals.find(({ status }) => status === 'working')?.id;
  const ended = async () => {
    const goal = id === undefined ? undefined : await client.call('await_goal', { goal: id, attending: canPrompt() });
    return { answer: await client.call('await_answer', {}), goal };
  };
  const result = await Promise.race([ended(), interrupted.then(() => undefined)]);
  if (!result) return reportInterrupted(flags);
  const { answer, goal } = result;
  return reportAnswer({ ...answer, output: goal?.summary || answer.output }, goal, flags);
}

function follow(
  command: string,
  flags: Flags,
  start: (client: Client) => Promise<{ run_id?: string; goal?: string }>,
): Promise<number> {
  const interrupted = interruption();
  return withController(flags, { command, isBrief: true, forAgents: true, ownPermission: true }, async (client) => {
    if (identityIn(process.env))
      return report(await poll(client, (await start(client)).run_id ?? ''), undefined, flags);
    const watching = new Disposables();
    try {
      if (canPrompt()) watching.add(promptForRequests(client));
      const since = Date.now();
      const { run_id, goal: resumed } = await start(client);
      if (resumed !== undefined) return await followGoal(client, resumed, flags, { isAttended: true });
      watching.add(showProgress(client, { mentionRequests: !canPrompt(), run: run_id, since }));
      if (run_id === undefined) return await followAgents(client, interrupted, flags);
      watching.add(showRun(client, run_id, since));
      const wasInterrupted = typeof (await Promise.race([awaitRun(client, run_id), interrupted])) === 'string';
      if (wasInterrupted) await client.call('cancel_run', { run_id });
      const [result, goal] = await Promise.all([client.call('await_run', { run_id }), goalNamed(client, run_id)]);
      watching.dispose();
      const code = report(result, goal, flags);
      if (wasInterrupted) tell(`"cadre resume ${run_id}" goes on from here.`);
      return wasInterrupted ? EXIT.interrupted : code;
    } finally {
      watching.dispose();
    }
  });
}

/** A change that drops off the goal's branch at the last moment sets the run going again. */
async function awaitRun(client: Client, run: string): Promise<void> {
  await client.call('await_goal', { goal: run }).catch((error: unknown) => {
    // A run of an earlier release has no goal.
    if (!(error instanceof Refusal)) throw error;
    return client.call('await_run', { run_id: run });
  });
}

/** Polls for the result, because an agent may not subscribe or call `await_run`. */
async function poll(client: Client, id: string): Promise<RunResult> {
  for (;;) {
    const result = await client.call('get_run', { run_id: id });
    if (!activePhase.safeParse(result.phase).success) return result;
    await sleep(POLL_MS);
  }
}

function report(result: RunResult, goal: GoalResult | undefined, { json }: Flags): number {
  const { plan, output } = result;
  const success = result.success && (goal?.success ?? true);
  const error = result.error ?? (success ? undefined : goal?.problems.join(' '));
  // A plan is printed as it is, since it is a file to be saved.
  if (plan !== undefined && !json) process.stdout.write(plan);
  else if (plan !== undefined) printJson(load(plan));
  else if (json) printJson({ ...result, success, error, ...(goal && goalFields(goal)), costUsd: result.costUsd });
  else if (output) print(output.trimEnd());
  tell(summaryLine(result));
  if (goal && goal.changes.length > 0) tellResult(goal);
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
