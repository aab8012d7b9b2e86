import { Refusal } from '../operations/refusal';
import type { AgentRecord, OrgState } from './state';

/** Whether it is an EA's root, which has the main chat and the workers, or the agent of one of that EA's threads. */
export function isEa({ parent, ownThread }: Pick<AgentRecord, 'parent' | 'ownThread'>): boolean {
  return parent === undefined || ownThread !== undefined;
}

/** An agent's place in the hierarchy. A thread's agent acts in the place of its root. */
export function seatOf(state: OrgState, agent: AgentRecord): AgentRecord {
  return (agent.ownThread === undefined ? undefined : parentOf(state, agent)) ?? agent;
}

/** Who reads mail to `addressee` on `thread`. For a root, that is the thread's agent, if the thread has one. */
export function readerOf(state: OrgState, addressee: AgentRecord, thread: string | undefined): AgentRecord {
  if (thread === undefined || addressee.parent !== undefined) return addressee;
  return state.agents.get(state.eaStates.get(addressee.ea)?.threads.get(thread) ?? -1) ?? addressee;
}

/** The agents of an EA's threads, oldest first. They are not among the children of its root, and a worker has none. */
export function threadAgentsOf(state: OrgState, agent: AgentRecord): AgentRecord[] {
  const threads = agent.parent === undefined ? state.eaStates.get(agent.ea)?.threads : undefined;
  return [...(threads?.values() ?? [])].flatMap((key) => state.agents.get(key) ?? []);
}

export function parentOf(state: OrgState, agent: AgentRecord): AgentRecord | undefined {
  return agent.parent === undefined ? undefined : state.agents.get(agent.parent);
}

/** Those that are live. */
export function childrenOf(state: OrgState, agent: AgentRecord): AgentRecord[] {
  return agent.liveChildren.flatMap((key) => state.agents.get(key) ?? []);
}

/** The agent, its parent, and so on up to its EA. */
export function ancestry(state: OrgState, agent: AgentRecord): AgentRecord[] {
  const parent = parentOf(state, agent);
  return parent ? [agent, ...ancestry(state, parent)] : [agent];
}

/** Who reads its reports: its parent, or under an EA the agent of the thread that it works on. */
export function superiorOf(state: OrgState, agent: AgentRecord): AgentRecord | undefined {
  const parent = parentOf(state, agent);
  return !parent || isEa(agent) ? parent : readerOf(state, parent, agent.thread);
}

/** The agent, its superior, and so on up to the root of its EA. */
export function chainOfCommand(state: OrgState, agent: AgentRecord): AgentRecord[] {
  const superior = superiorOf(state, agent);
  return superior ? [agent, ...chainOfCommand(state, superior)] : [agent];
}

/** Its live children. For a thread's agent, those of its root that work on the thread. */
export function workersOf(state: OrgState, agent: AgentRecord): AgentRecord[] {
  const children = childrenOf(state, seatOf(state, agent));
  return agent.ownThread === undefined ? children : children.filter(({ thread }) => thread === agent.ownThread);
}

/** The agent and all under it, parents first. Killed ones are included. */
export function subtree(state: OrgState, agent: AgentRecord): AgentRecord[] {
  const children = agent.children.flatMap((key) => state.agents.get(key) ?? []);
  return [agent, ...children.flatMap((child) => subtree(state, child))];
}

/** As `subtree`, without the killed ones. */
export function liveSubtree(state: OrgState, agent: AgentRecord): AgentRecord[] {
  return agent.killed ? [] : [agent, ...childrenOf(state, agent).flatMap((child) => liveSubtree(state, child))];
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
  return workersOf(state, agent).some((child) => isAtWork(state, child));
}

/** Whether its parent should wait for it. */
export function isAtWork(state: OrgState, agent: AgentRecord): boolean {
  if (agent.killed) return false;
  // The members of a team live exactly as long as their run.
  if (agent.run !== undefined) return true;
  const hasWork = (agent.mailbox.length > 0 || agent.unsettled === true) && !hasFault(agent);
  return hasWork || (agent.owesReport && agent.unreported) || hasChildAtWork(state, agent);
}
