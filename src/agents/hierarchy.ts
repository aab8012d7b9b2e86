import { Refusal } from '../operations/refusal';
import type { AgentRecord, OrgState } from './state';

export function parentOf(state: OrgState, agent: AgentRecord): AgentRecord | undefined {
  return agent.parent === undefined ? undefined : state.agents.get(agent.parent);
}

export function childrenOf(state: OrgState, agent: AgentRecord): AgentRecord[] {
  return agent.children.flatMap((key) => state.agents.get(key) ?? []);
}

/** The agent, its parent, and so on up to its EA. */
export function ancestry(state: OrgState, agent: AgentRecord): AgentRecord[] {
  const parent = parentOf(state, agent);
  return parent ? [agent, ...ancestry(state, parent)] : [agent];
}

/** The agent and all under it, parents first. Killed ones are included. */
export function subtree(state: OrgState, agent: AgentRecord): AgentRecord[] {
  return [agent, ...childrenOf(state, agent).flatMap((child) => subtree(state, child))];
}

export function isLive(agent: AgentRecord): boolean {
  return !agent.killed;
}

export function agentWithKey(state: OrgState, key: number): AgentRecord {
  const agent = state.agents.get(key);
  if (!agent) throw new Refusal(`The agent #${key} is gone.`);
  return agent;
}

/** A name for the tree, where no two live agents may share one, and where it must be safe to show. */
export function freeName(wanted: string, taken: Set<string>): string {
  const base = wanted.replace(/[^\p{L}\p{N}_.]+/gu, '-').slice(0, 60);
  let name = base;
  for (let suffix = 2; taken.has(name); suffix++) name = `${base}-${suffix}`;
  taken.add(name);
  return name;
}

/** A fault is reported and left to the parent. A pause or an interruption only waits for a person, and a limit for its end. */
export function hasFault({ hold }: AgentRecord): boolean {
  return hold !== undefined && hold.kind !== 'paused' && hold.kind !== 'interrupted' && hold.kind !== 'limited';
}

export function hasChildAtWork(state: OrgState, agent: AgentRecord): boolean {
  return childrenOf(state, agent).some((child) => isAtWork(state, child));
}

/** Whether its parent should wait for it. */
export function isAtWork(state: OrgState, agent: AgentRecord): boolean {
  if (agent.killed) return false;
  // The members of a team live exactly as long as their run.
  if (agent.run !== undefined) return true;
  const hasWork = (agent.mailbox.length > 0 || agent.unsettled === true) && !hasFault(agent);
  return hasWork || (agent.owesReport && agent.unreported) || hasChildAtWork(state, agent);
}
