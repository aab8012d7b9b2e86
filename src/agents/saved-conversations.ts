import type { WorkerSpec } from './events';
import type { AgentRecord, OrgState } from './state';

/** What is kept of an agent that has left its work, so that it can come back: for review comments, or to a run that is resumed. */
export interface SavedConversation extends Pick<
  AgentRecord,
  'conversation' | 'costTotal' | 'context' | 'mode' | 'options' | 'notes'
> {
  spec: WorkerSpec;
}

/** Names the place of an agent's conversation, where that may outlast the agent. It is safe as a file name. */
export function conversationKey({ change, run, name, referee }: AgentRecord): string | undefined {
  return change ?? (run === undefined || referee ? undefined : `${run}-${name}`);
}

export function saveConversation(agent: AgentRecord, { savedConversations }: OrgState): void {
  const { change, conversation, costTotal, context, mode, options, notes, name, parent, backend } = agent;
  const { task, command, project, model, reasoningEffort, workdir, runOn } = agent;
  const id = conversationKey(agent);
  if (id === undefined || parent === undefined || backend === undefined) return;
  if (agent.run !== undefined && conversation === undefined) return void savedConversations.delete(id);
  const spec = { name, parent, backend, task, command, project, model, reasoningEffort, workdir, change, runOn };
  savedConversations.set(id, { spec, conversation, costTotal, context, mode, options, notes });
}

/** A conversation belongs to one agent in one directory. */
export function restoreConversation(agent: AgentRecord, { savedConversations }: OrgState): void {
  const saved = savedConversations.get(conversationKey(agent) ?? '');
  const isOwn = saved?.spec.backend === agent.backend && (agent.run === undefined || saved?.spec.name === agent.name);
  const { conversation, costTotal, context, mode, options, notes } = (isOwn ? saved : undefined) ?? {};
  Object.assign(agent, { conversation, costTotal, context, mode, options, notes });
}
