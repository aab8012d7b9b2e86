import type { WorkerSpec } from './events';
import type { AgentRecord, OrgState } from './state';

/** What an agent has left where it worked, so that it can come back: for review comments, or to a run that is resumed. */
export interface Desk extends Pick<AgentRecord, 'conversation' | 'costTotal' | 'context' | 'mode' | 'notes'> {
  spec: WorkerSpec;
}

/** Names the place of an agent's conversation, where that may outlast the agent. It is safe as a file name. */
export function deskOf({ change, run, name }: AgentRecord): string | undefined {
  return change ?? (run === undefined ? undefined : `${run}-${name}`);
}

export function leaveDesk(agent: AgentRecord, { desks }: OrgState): void {
  const { change, conversation, costTotal, context, mode, notes, name, parent, backend } = agent;
  const { task, command, project, model, reasoningEffort, workdir } = agent;
  const id = deskOf(agent);
  if (id === undefined || parent === undefined || backend === undefined) return;
  if (agent.run !== undefined && conversation === undefined) return void desks.delete(id);
  const spec = { name, parent, backend, task, command, project, model, reasoningEffort, workdir, change };
  desks.set(id, { spec, conversation, costTotal, context, mode, notes });
}

/** A conversation belongs to one agent in one directory. */
export function takeDesk(agent: AgentRecord, { desks }: OrgState): void {
  const desk = desks.get(deskOf(agent) ?? '');
  const isOwn = desk?.spec.backend === agent.backend && (agent.run === undefined || desk?.spec.name === agent.name);
  const { conversation, costTotal, context, mode, notes } = (isOwn ? desk : undefined) ?? {};
  Object.assign(agent, { conversation, costTotal, context, mode, notes });
}
