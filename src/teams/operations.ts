import path from 'node:path';
import { z } from 'zod';
import type { Member } from '../agents/member';
import { threadOf } from '../agents/threads';
import { permissionMode } from '../config/backends';
import type { Team } from '../config/team';
import { parseTeam } from '../config/team-file';
import { Refusal } from '../operations/refusal';
import { unlessAborted } from '../system/abort';
import { headAndTail } from '../system/excerpt';
import { expandHome } from '../system/paths';
import { openRun, operation, runId, type TeamContext } from './context';
import { AGENT_ANSWER_LIMIT, resultOf } from './describe';
import { soundTeam, teamFromFile, teamFromValue } from './order';
import { requireTeamPermissions } from './permissions';
import { followTeamFile } from './revision';

/** What a result may put into a model's context, for each task. */
const AGENT_OUTPUT_LIMIT = 10_000;

export const runTeam = operation({
  name: 'run_team',
  description:
    'Start a team on a task graph, from a team file or from `team`. Returns at once. An agent gets the outcome later as a new message, so end your turn instead of waiting.',
  for: 'anyone',
  offeredWith: 'delegation',
  needsHost: true,
  input: z.strictObject({
    file: z.string().optional().describe('A team file, such as ".cadre/teams/review.yaml".'),
    team: z
      .record(z.string(), z.unknown())
      .optional()
      .describe(
        'Instead of a file: {agents: [{name, backend, systemPrompt?}], tasks?: [{id, description, assignee?, dependsOn?}]}.',
      ),
    goal: z.string().optional().describe('Needed when the team has no tasks: its coordinator plans them from this.'),
    plan_only: z.boolean().optional().describe('Stop at the plan, which get_run then gives as a team file.'),
    approve_plan: z.boolean().optional().describe('Wait for the user to approve or edit the plan.'),
    permission: permissionMode.optional().describe('For people only.'),
    thread: z.string().optional().describe('For people only.'),
  }),
  async run(input, context) {
    const { caller, org, runs, scope, signal } = context;
    const owner = org.member(scope.seat);
    const asker = org.member(scope.self ?? scope.seat);
    if (input.permission && caller.kind !== 'person')
      throw new Refusal('Only a person may set "permission" for a run.');
    const file = input.file === undefined ? undefined : path.resolve(owner.workdir, expandHome(input.file));
    const team = await teamOf(file, input.team, asker, context);
    const goal = input.goal?.trim() ? input.goal : team.goal;
    if (!team.tasks && !goal?.trim())
      throw new Refusal('The team has no tasks, so it needs a goal to plan them from (--goal).');
    if (caller.kind !== 'person') {
      await requireTeamPermissions(asker, team, signal);
      org.checkRoom(scope.seat, team.agents.length + (team.tasks ? 0 : 1));
    }
    // An agent's team is held to the user's settings as its workers are. In a worktree, it is verified with that agent's work.
    const isIsolatedByDefault =
      caller.kind !== 'person' &&
      team.isolation === undefined &&
      org.services.settings.current.landing.isolation === 'worktree' &&
      !owner.workplace &&
      typeof (await org.changes.repository()) !== 'string';
    const name = team.name ?? (file === undefined ? 'team' : path.parse(file).name);
    const plan = input.plan_only ? 'only' : input.approve_plan ? 'approve' : 'run';
    const run = await runs.start({
      team: isIsolatedByDefault ? { ...team, isolation: 'worktree' } : team,
      ...(isIsolatedByDefault && { isIsolatedByDefault }),
      name,
      goal,
      file,
      plan,
      ea: scope.eaState.id,
      owner: owner.agent.key,
      startedBy: caller.kind,
      thread: caller.kind === 'agent' ? threadOf(asker.agent) : caller.kind === 'person' ? input.thread : undefined,
      permission: input.permission,
    });
    return { run_id: run.id, status: 'running' };
  },
});

async function teamOf(
  file: string | undefined,
  value: unknown,
  asker: Member,
  { caller, org, signal }: TeamContext,
): Promise<Team> {
  if ((file === undefined) === (value === undefined)) throw new Refusal('Give either "file" or "team".');
  if (file === undefined) return teamFromValue(value, org.backends.names);
  if (caller.kind !== 'person') {
    await asker.require({ title: `Read the team ${file}`, action: { kind: 'read', paths: [file] } }, signal);
  }
  return teamFromFile(file, org.services.folder, org.backends.names);
}

export const getRun = operation({
  name: 'get_run',
  description: "Show a team run: its phase, its answer, and each task's status and output.",
  for: 'anyone',
  readOnly: true,
  input: z.strictObject({ run_id: runId }),
  async run({ run_id }, context) {
    const result = resultOf(run_id, (await openRun(run_id, context)).state);
    if (context.caller.kind !== 'agent') return result;
    // It is waiting for the run in its turn, as `cadre run` does.
    const { change, phase } = context.org.member(context.scope.seat);
    if (change && phase === 'running' && result.phase === 'running')
      (await context.org.changes.workspaceOf(change)).lendTurn(true);
    return {
      ...result,
      output: headAndTail(result.output, AGENT_ANSWER_LIMIT),
      tasks: result.tasks.map((task) => ({
        ...task,
        output: headAndTail(task.output, AGENT_OUTPUT_LIMIT),
        toolCalls: [],
      })),
    };
  },
});

export const awaitRun = operation({
  name: 'await_run',
  description: 'Wait until a run has ended, and then return what get_run does.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ run_id: runId }),
  async run({ run_id }, { runs, signal }) {
    const run = await runs.open(run_id);
    await unlessAborted(run.finished, signal);
    if (signal.aborted)
      throw new Error(`Cadre was closed before the run had finished. "cadre resume ${run_id}" goes on with it.`);
    return resultOf(run_id, run.state);
  },
});

export const listRuns = operation({
  name: 'list_runs',
  description: 'List team runs, newest first.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ limit: z.int().min(1).default(50) }),
  run: ({ limit }, { runs, scope }) => ({
    runs: runs.all
      .filter(({ ea }) => ea === scope.eaState.id)
      .slice(-limit)
      .reverse(),
  }),
});

export const approvePlan = operation({
  name: 'approve_plan',
  description: 'Let a run go on with its plan, or with `text`, an edited team file.',
  for: 'people',
  input: z.strictObject({ run_id: runId, text: z.string().optional() }),
  fileArguments: ['text'],
  async run({ run_id, text }, { runs, org }) {
    const edited = text === undefined ? undefined : soundTeam(parseTeam(text, org.backends.names), 'plan');
    if (edited && !edited.tasks) throw new Refusal('The edited plan has no tasks.');
    (await runs.open(run_id)).approve(edited);
    return { status: 'approved' };
  },
});

export const cancelRun = operation({
  name: 'cancel_run',
  description: 'Cancel a run, and end its members.',
  for: 'people',
  input: z.strictObject({ run_id: runId }),
  async run({ run_id }, { runs }) {
    const run = await runs.open(run_id);
    await run.cancel();
    return { status: run.state.phase };
  },
});

export const retryTask = operation({
  name: 'retry_task',
  description: 'Run a failed or cancelled task again, and then what depends on it, as the team file now has them.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ run_id: runId, task: z.string() }),
  async run({ run_id, task }, { runs, org, signal }) {
    const run = await runs.open(run_id);
    await followTeamFile(run, org, signal);
    await run.retry(task);
    return { status: 'running' };
  },
});

export const resumeRun = operation({
  name: 'resume_run',
  description: 'Go on with a run that did not complete: by default the newest that was interrupted or cancelled.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ run_id: runId.optional() }),
  async run({ run_id }, { runs, scope, org, signal }) {
    const id =
      run_id ??
      runs.all.findLast(
        ({ ea, phase }) => ea === scope.eaState.id && (phase === 'interrupted' || phase === 'cancelled'),
      )?.id;
    if (id === undefined) throw new Refusal('No run was interrupted or cancelled. To try a failed run again, name it.');
    const run = await runs.open(id);
    if (run.state.phase === 'failed' || run.state.phase === 'cancelled') await followTeamFile(run, org, signal);
    await run.resume();
    return { run_id: id, status: 'running' };
  },
});
