import { Refusal } from '../operations/refusal';
import { didYouMean } from '../system/suggest';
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

/** By `#<key>`, or by name: the live agent, else the last one that had the name. */
export function findAgent(state: OrgState, name: string): AgentRecord {
  const byKey = /^#\d+$/.test(name) ? state.agents.get(Number(name.slice(1))) : undefined;
  if (byKey) return byKey;
  const all = [...state.agents.values()];
  const found = all.findLast((agent) => agent.name === name);
  if (found) return found;
  const names = all.filter(isLive).map((agent) => agent.name);
  throw new Refusal(`There is no agent "${name}".${didYouMean(name, names) || ` Agents: ${names.join(', ')}.`}`);
}

export function findLiveAgent(state: OrgState, name: string): AgentRecord {
  const agent = findAgent(state, name);
  if (agent.killed) throw new Refusal(`Agent "${agent.name}" was killed. Spawn a new one.`);
  return agent;
}
