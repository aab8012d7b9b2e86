import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { NO_BACKEND } from '../../agents/backend-list';
import { involves } from '../../agents/ea-state';
import { ancestry, isEa, subtree } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import { clearTyping } from '../../agents/typed-input';
import { terminalBackendFor } from '../../backends/terminal/backend';
import { branchOf } from '../../changes/state';
import { isolation } from '../../config/landing';
import { Refusal } from '../../operations/refusal';
import { lineAction } from '../../permissions/action';
import { expandHome, isInside, realPath } from '../../system/paths';
import { placeWorker } from '../place-worker';
import { agentName, id, operation, projectName, prose, workerName } from './context';

export const REASONING_EFFORTS = ['minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

export const modelId = z.string().regex(/^\w[\w./:@[\]-]*$/, 'that is not a model id');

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
    builds_on: z
      .array(agentName)
      .optional()
      .describe("Workers whose changes it needs, if those are not on the goal's branch, which it starts from."),
  }),
  async run(input, { caller, org, scope, signal }) {
    const { name, task, command, reasoning_effort: reasoningEffort } = input;
    const parent = scope.seat;
    const project = input.project_id ?? parent.project;
    const check = (): string | undefined => {
      if (org.liveNames(parent.ea).has(name)) {
        throw new Refusal(`There is already an agent "${name}". Choose another name, or mail it with send_input.`);
      }
      org.checkRoom(scope.seat, 1);
      return project === undefined ? undefined : projectName(scope.eaState, project);
    };
    check();
    if (command !== undefined && input.backend !== undefined)
      throw new Refusal('Give "backend" or "command", not both.');
    const backend = command === undefined ? await usableBackend(org, scope.ownEa, input.backend) : 'terminal';
    const usual =
      parent === scope.ea
        ? existingFolder(org, parent, org.services.settings.current.agent.workdir)
        : org.member(parent).workdir;
    const cwd = input.workdir === undefined ? usual : existingFolder(org, parent, input.workdir);
    if (scope.self) {
      const asker = org.member(scope.self);
      if (![org.services.folder, usual].some((folder) => isInside(folder, cwd))) {
        await asker.require(
          { title: `Start "${name}" in ${cwd}, outside the workspace folder`, action: { kind: 'workdir', path: cwd } },
          signal,
        );
      }
      if (command !== undefined)
        await asker.require({ title: `Start "${name}" in a terminal`, action: lineAction(command, cwd) }, signal);
      const target = {
        name,
        cwd,
        backend: command === undefined ? org.backends.named(backend) : terminalBackendFor(command),
      };
      await clearTyping(org, scope.self, target, task, signal);
    }
    const chosen = command === undefined ? org.backends.named(backend) : terminalBackendFor(command);
    const after = (input.builds_on ?? []).map((other) => scope.find(other));
    const wish = {
      name,
      task,
      cwd,
      after,
      backend: chosen,
      isolation: input.isolation,
      asker: caller.kind === 'agent' ? scope.self : undefined,
    };
    const place = await placeWorker(org, parent, wish, signal);
    let project_name;
    try {
      // Others may have spawned, killed or completed while this call waited.
      project_name = check();
    } catch (error) {
      if (place.change) await org.changes.record({ kind: 'status', id: place.change.id, status: 'empty' });
      throw error;
    }
    const workdir = place.workdir === org.services.folder ? undefined : place.workdir;
    // The model that the user chose for the goal is one of the EA's backend.
    const model = input.model ?? (backend === org.backends.backendOf(scope.ownEa) ? place.goal.model : undefined);
    const spec = { name, task, backend, command, project, model, reasoningEffort, workdir, change: place.change?.id };
    await org.spawn({ ...spec, parent: parent.key, goal: place.goal.id }, scope.self, place.notes);
    return {
      agent_name: name,
      parent: parent.name,
      backend,
      status: 'running',
      ...(place.change && { change: place.change.id, branch: branchOf(place.change), worktree: place.workdir }),
      ...(place.notes.length > 0 && { notes: place.notes }),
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
