import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { NO_BACKEND } from '../../agents/backend-list';
import { involves } from '../../agents/ea-state';
import { ancestry, isEa, subtree } from '../../agents/hierarchy';
import type { Member } from '../../agents/member';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import { clearTyping } from '../../agents/typed-input';
import type { Backend } from '../../backends/contract';
import { terminalBackendFor } from '../../backends/terminal/backend';
import { branchOf } from '../../changes/state';
import { isolation } from '../../config/landing';
import { runOn } from '../../config/remote';
import { Refusal } from '../../operations/refusal';
import { lineAction } from '../../permissions/action';
import { expandHome, isInside, realPath } from '../../system/paths';
import { estimateFor } from '../../tasks/opinions/estimate';
import { clearJudge, lineUpFor } from '../best-of';
import { placeWorker, type Placement } from '../place-worker';
import { agentName, bestOf, id, operation, projectName, prose, workerName } from './context';

export const REASONING_EFFORTS = ['minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

const ONE_REPORT =
  'Only the worker whose attempt is chosen reports, and the others then end. If none passes, all report.';

export const modelId = z.string().regex(/^\w[\w./:@[\]-]*$/, 'that is not a model id');

/** `backend` is the name of the one that is `chosen`. */
interface Worker {
  name: string;
  backend: string;
  chosen: Backend;
}

export const spawnAgent = operation({
  name: 'spawn_agent',
  description:
    'Start a worker on a task. Returns at once. Its report comes to you later as a new message, so end your turn instead of waiting.',
  for: 'anyone',
  offeredWith: 'delegation',
  needsHost: true,
  input: z.strictObject({
    name: workerName.describe('A short name that no live agent has, such as "api-tests".'),
    task: prose.describe('Everything that the worker needs to know. It does not see your conversation.'),
    backend: z.string().optional().describe("One from list_backends. Default: the executive assistant's."),
    model: modelId.optional().describe("A model id that the backend knows. Default: the backend's own."),
    command: prose
      .optional()
      .describe('Instead of a backend: an interactive program to run in a terminal. Its mail is typed into it.'),
    project_id: id.optional().describe('An open project. Default: your own.'),
    reasoning_effort: z.enum(REASONING_EFFORTS).optional(),
    workdir: z
      .string()
      .optional()
      .describe('Its folder, relative to yours. Default: yours. One outside the workspace needs permission.'),
    isolation: isolation
      .optional()
      .describe(
        '"worktree", the default in a git repository: it works on a copy, and its change is tested and then lands. "none": it works in your folder itself.',
      ),
    run_on: runOn
      .optional()
      .describe('"remote": on a runner, if the user has set runners up. Default: as the user has chosen.'),
    builds_on: z
      .array(agentName)
      .optional()
      .describe("Workers whose changes it needs, if those changes are not on the goal's branch yet."),
    best_of: bestOf
      .optional()
      .describe('Instead of one backend: several that each try the task. You pay for every attempt, and one is kept.'),
    judge: z.string().optional().describe('With best_of: the backend that chooses. Default: the smallest diff wins.'),
  }),
  async run(input, { caller, org, scope, signal }) {
    const { name, task, command, reasoning_effort: reasoningEffort } = input;
    const parent = scope.seat;
    const project = input.project_id ?? parent.project;
    const asker = caller.kind === 'agent' ? scope.self : undefined;
    const { backends: rivals, judge } = lineUpFor(org, asker, input);
    const names = rivals.length > 0 ? rivals.map((_backend, at) => `${name}-${at + 1}`) : [name];
    const check = (): string | undefined => {
      const taken = names.find((each) => org.liveNames(parent.ea).has(each));
      if (taken !== undefined) {
        throw new Refusal(`There is already an agent "${taken}". Choose another name, or mail it with send_input.`);
      }
      org.checkRoom(scope.seat, names.length);
      return project === undefined ? undefined : projectName(scope.eaState, project);
    };
    check();
    if (command !== undefined && input.backend !== undefined)
      throw new Refusal('Give "backend" or "command", not both.');
    const backends =
      rivals.length > 0
        ? rivals
        : [command === undefined ? await usableBackend(org, scope.ownEa, input.backend) : 'terminal'];
    const workers = backends.map((backend, at): Worker => ({
      name: names[at] ?? name,
      backend,
      chosen: command === undefined ? org.backends.named(backend) : terminalBackendFor(command),
    }));
    const usual =
      parent === scope.ea
        ? existingFolder(org, parent, org.services.settings.current.agent.workdir)
        : org.member(parent).workdir;
    const cwd = input.workdir === undefined ? usual : existingFolder(org, parent, input.workdir);
    if (scope.self) await clearStart(org.member(scope.self), input, { workers, cwd, usual, judge }, signal);
    const after = (input.builds_on ?? []).map((other) => scope.find(other));
    const contest = rivals.length > 0 ? randomUUID() : undefined;
    const placed: (Worker & Placement)[] = [];
    let project_name;
    try {
      for (const worker of workers) {
        const rival = contest === undefined ? undefined : { contest, backend: worker.backend, judge };
        const own = { name: worker.name, backend: worker.chosen, rival, goalName: name, goal: placed[0]?.goal };
        const wish = { ...own, task, cwd, after, asker, isolation: input.isolation, runOn: input.run_on };
        placed.push({ ...worker, ...(await placeWorker(org, parent, wish, signal)) });
      }
      // Others may have spawned, killed or completed while this call waited.
      project_name = check();
    } catch (error) {
      for (const { change } of placed)
        if (change) await org.changes.record({ kind: 'status', id: change.id, status: 'empty' });
      throw error;
    }
    const estimate = contest === undefined ? undefined : estimateFor(org, rivals);
    if (estimate !== undefined && asker) org.member(asker).chat.notice('info', estimate);
    await Promise.all(
      placed.map((worker) => {
        const { backend, goal, change, notes } = worker;
        const workdir = worker.workdir === org.services.folder ? undefined : worker.workdir;
        // The user chose the goal's model for the EA's backend, so it applies only to workers on that backend.
        const isOwnBackend = backend === org.backends.backendOf(scope.ownEa);
        const own = contest === undefined ? { model: input.model, reasoningEffort } : {};
        const spec = {
          name: worker.name,
          task,
          backend,
          command,
          project,
          workdir,
          change: change?.id,
          runOn: worker.runOn,
          ...own,
        };
        const model = own.model ?? (isOwnBackend ? goal.model : undefined);
        return org.spawn({ ...spec, model, parent: parent.key, goal: goal.id }, scope.self, notes);
      }),
    );
    const places = placed.map(
      ({ change, workdir }) => change && { change: change.id, branch: branchOf(change), worktree: workdir },
    );
    const attempts =
      contest && placed.map((worker, at) => ({ agent_name: worker.name, backend: worker.backend, ...places[at] }));
    const notes = [...new Set(placed.flatMap((worker) => worker.notes)), ...(attempts ? [ONE_REPORT] : [])];
    return {
      agent_name: names.join(', '),
      parent: parent.name,
      backend: backends.join(', '),
      status: 'running',
      ...(!attempts && places[0]),
      ...(attempts && { attempts, estimate }),
      ...(notes.length > 0 && { notes }),
      ...(project !== undefined && { project_id: project, project_name }),
    };
  },
});

export const killAgent = operation({
  name: 'kill_agent',
  description: 'End one of the workers under you for good, with every worker and process that it started.',
  for: 'anyone',
  input: z.strictObject({ name: agentName }),
  async run({ name }, { org, scope }) {
    const killer = scope.self;
    const worker = scope.findLive(name);
    if (isEa(worker)) throw new Refusal('The executive assistant cannot be killed.');
    if (killer && !ancestry(org.state, worker).slice(1).includes(scope.seat)) {
      throw new Refusal(`"${worker.name}" is not under you. An agent may kill only its own descendants.`);
    }
    const doomed = subtree(org.state, worker).map(({ key }) => key);
    const events_cancelled = [...org.eaStateOf(worker).events.values()].filter((event) =>
      doomed.some((key) => involves(event, key)),
    ).length;
    return { status: 'killed', killed: (await org.kill(worker, killer)).map((agent) => agent.name), events_cancelled };
  },
});

export const listBackends = operation({
  name: 'list_backends',
  description: 'List the kinds of agent that a worker can be, and whether each can start on this machine.',
  for: 'anyone',
  offeredWith: 'delegation',
  readOnly: true,
  input: z.strictObject({}),
  run: async (_input, { caller, org }) => ({ backends: await org.backends.detect(caller.kind === 'person') }),
});

/**
 * Asks for permission for what an agent's new workers would do in its name. `usual` is where they would work if it had
 * named no folder.
 */
async function clearStart(
  asker: Member,
  { name, task, command, judge: ownJudge }: { name: string; task: string; command?: string; judge?: string },
  { workers, cwd, usual, judge }: { workers: Worker[]; cwd: string; usual: string; judge?: string },
  signal: AbortSignal,
): Promise<void> {
  const { org, agent } = asker;
  if (![org.services.folder, usual].some((folder) => isInside(folder, cwd))) {
    await asker.require(
      { title: `Start "${name}" in ${cwd}, outside the workspace folder`, action: { kind: 'workdir', path: cwd } },
      signal,
    );
  }
  if (command !== undefined)
    await asker.require({ title: `Start "${name}" in a terminal`, action: lineAction(command, cwd) }, signal);
  for (const worker of workers)
    await clearTyping(org, agent, { name: worker.name, cwd, backend: worker.chosen }, task, signal);
  if (judge !== undefined && judge === ownJudge) await clearJudge(asker, judge, cwd, signal);
}

async function usableBackend(org: Org, ea: AgentRecord, asked: string | undefined): Promise<string> {
  const name = asked ?? (await org.backends.resolve(ea));
  if (name === undefined) throw new Refusal(NO_BACKEND);
  org.backends.named(name);
  return name;
}

function existingFolder(org: Org, parent: AgentRecord, workdir: string): string {
  const folder = realPath(path.resolve(org.member(parent).workdir, expandHome(workdir)));
  if (fs.existsSync(folder) && fs.statSync(folder).isDirectory()) return folder;
  throw new Refusal(`The workdir ${folder} is not a folder. Create it first, or leave workdir out.`);
}
