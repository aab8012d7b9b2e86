import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import { expandHome, isInside, realPath } from '../../system/paths';
import { ancestry, findLiveAgent, isLive } from '../hierarchy';
import type { Org } from '../org';
import { NO_BACKEND } from '../roster';
import type { AgentRecord } from '../state';
import { agentName, operation, prose, workerName } from './context';

export const REASONING_EFFORTS = ['minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

export const spawnAgent = operation({
  name: 'spawn_agent',
  description:
    'Start a worker on a task. Returns at once. Its report comes to you later as a new message, so end your turn instead of waiting.',
  for: 'anyone',
  needsHost: true,
  input: z.strictObject({
    name: workerName.describe('A short name that no live agent has, such as "api-tests".'),
    task: prose.describe('Everything that the worker needs to know. It does not see your conversation.'),
    backend: z.string().optional().describe("One from list_backends. Default: the executive assistant's."),
    model: z
      .string()
      .regex(/^\w[\w./:@[\]-]*$/, 'that is not a model id')
      .optional()
      .describe("A model id that the backend knows. Default: the backend's own."),
    reasoning_effort: z.enum(REASONING_EFFORTS).optional(),
    workdir: z
      .string()
      .optional()
      .describe('Its folder, relative to yours. Default: yours. One outside the workspace needs permission.'),
  }),
  async run(input, { caller, org, signal }) {
    const { name, task, model, reasoning_effort: reasoningEffort } = input;
    const parent = org.agentOf(caller) ?? org.ea;
    checkRoom(org, parent, name);
    const backend = await usableBackend(org, input.backend);
    const workdir = input.workdir === undefined ? parent.workdir : existingFolder(org, parent, input.workdir);
    if (
      caller.kind !== 'person' &&
      workdir !== undefined &&
      ![org.services.folder, parent.workdir].some(holds(workdir))
    ) {
      const question = { title: `Start "${name}" in ${workdir}`, action: { kind: 'workdir', path: workdir } } as const;
      const decision = await org.member(parent).askPermission(question, signal);
      if (!decision.allowed) throw new Refusal(`${workdir} is outside the workspace folder. ${decision.reason}`);
    }
    // Others may have spawned or killed while this call waited.
    const sender = org.agentOf(caller);
    checkRoom(org, parent, name);
    await org.spawn({ name, task, backend, model, reasoningEffort, workdir, parent: parent.key }, sender);
    return { agent_name: name, parent: parent.name, backend, status: 'running' };
  },
});

export const killAgent = operation({
  name: 'kill_agent',
  description: 'End one of the workers under you for good, with every worker and process that it started.',
  for: 'anyone',
  input: z.strictObject({ name: agentName }),
  async run({ name }, { caller, org }) {
    const killer = org.agentOf(caller);
    const worker = findLiveAgent(org.state, name);
    if (worker.parent === undefined) throw new Refusal('The executive assistant cannot be killed.');
    if (killer && !ancestry(org.state, worker).slice(1).includes(killer)) {
      throw new Refusal(`"${worker.name}" is not under you. An agent may kill only its own descendants.`);
    }
    return { status: 'killed', killed: (await org.kill(worker, killer)).map((agent) => agent.name) };
  },
});

export const listBackends = operation({
  name: 'list_backends',
  description: 'List the kinds of agent that a worker can be, and whether each can start on this machine.',
  for: 'anyone',
  readOnly: true,
  input: z.strictObject({}),
  run: async (_input, { caller, org }) => ({ backends: await org.roster.detect(caller.kind === 'person') }),
});

function holds(inner: string): (folder: string | undefined) => boolean {
  return (folder) => folder !== undefined && isInside(folder, inner);
}

function checkRoom(org: Org, parent: AgentRecord, name: string): void {
  if (org.agents.some((agent) => isLive(agent) && agent.name === name)) {
    throw new Refusal(`There is already an agent "${name}". Choose another name, or mail it with send_input.`);
  }
  org.checkRoom(parent, 1);
}

async function usableBackend(org: Org, asked: string | undefined): Promise<string> {
  const name = asked ?? (await org.roster.resolve(org.ea));
  if (name === undefined) throw new Refusal(NO_BACKEND);
  org.roster.named(name);
  return name;
}

function existingFolder(org: Org, parent: AgentRecord, workdir: string): string {
  const folder = realPath(path.resolve(org.member(parent).workdir, expandHome(workdir)));
  if (fs.existsSync(folder) && fs.statSync(folder).isDirectory()) return folder;
  throw new Refusal(`The workdir ${folder} is not a folder. Create it first, or leave workdir out.`);
}
