import type { Fold } from '../store/journal';
import { applyToEa, newEaState, type EaState } from './ea-state';
import { orgEvent, type OrgEvent, type WorkerSpec } from './events';
import { EA_NAME, type AgentRecord, type OrgState } from './state';
import { followThreads } from './threads';
import { transitions } from './transitions';

/** The key of a folder's first EA, whose id is 0 too. */
const EA_KEY = 0;

function newRecord(key: number, ea: number, spec: Partial<WorkerSpec> & { name: string }): AgentRecord {
  const flags = { killed: false, used: false, owesReport: false, unreported: false };
  return { ...spec, ...flags, key, ea, children: [], liveChildren: [], mailbox: [], spend: {} };
}

function admit(agent: AgentRecord, { agents, live }: OrgState): void {
  agents.set(agent.key, agent);
  live.add(agent);
}

/** The agents that an event is about. */
export function keysOf(event: OrgEvent): number[] {
  return 'keys' in event ? event.keys : [event.key];
}

function applyToAgents<Kind extends OrgEvent['kind']>(
  state: OrgState,
  kind: Kind,
  event: OrgEvent & { kind: Kind },
  at: number,
): void {
  for (const key of keysOf(event)) {
    state.nextKey = Math.max(state.nextKey, key + 1);
    // Absent only if the line that spawned it is damaged.
    const agent = state.agents.get(key);
    if (!agent) continue;
    const eaState = state.eaStates.get(agent.ea);
    if (eaState) applyToEa(eaState, agent, event, at);
    followThreads(state, agent, event, at);
    transitions[kind]?.(agent, event, state);
  }
}

function addEa(
  state: OrgState,
  { id, key, name, description }: Pick<EaState, 'id' | 'key' | 'name' | 'description'>,
): void {
  admit(newRecord(key, id, { name: EA_NAME }), state);
  state.eaStates.set(id, newEaState(id, key, name, description));
  state.nextEa = Math.max(state.nextEa, id + 1);
}

function addWorker(state: OrgState, key: number, spec: WorkerSpec): void {
  // If the line that made its parent is damaged, it hangs under the active EA.
  const parent = state.agents.get(spec.parent) ?? state.agents.get(state.eaStates.get(state.activeEa)?.key ?? EA_KEY);
  if (!parent) return;
  admit(newRecord(key, parent.ea, { ...spec, parent: parent.key }), state);
  parent.children.push(key);
  parent.liveChildren.push(key);
  if (spec.goal !== undefined && !state.agents.has(state.firstWorkers.get(spec.goal) ?? -1))
    state.firstWorkers.set(spec.goal, key);
}

function addThreadAgent(state: OrgState, event: OrgEvent & { kind: 'thread_opened' }): void {
  const { key, parent, thread, backend, overDefault, model, mode, options } = event;
  const root = state.agents.get(parent);
  if (!root) return;
  const record = newRecord(key, root.ea, { name: EA_NAME, parent, thread, backend, model });
  admit({ ...record, ownThread: thread, overDefault, mode, ...(options && { options }) }, state);
  state.eaStates.get(root.ea)?.threads.set(thread, key);
}

export const orgFold: Fold<OrgState, OrgEvent> = {
  name: 'org',
  event: orgEvent,
  initial() {
    const state: OrgState = {
      savedConversations: new Map(),
      agents: new Map(),
      live: new Set(),
      firstWorkers: new Map(),
      nextKey: EA_KEY + 1,
      eaStates: new Map(),
      activeEa: 0,
      nextEa: 0,
      answers: [],
    };
    addEa(state, { id: 0, key: EA_KEY, name: 'Default', description: '' });
    return state;
  },
  apply(state, event, at) {
    if (event.kind === 'ea_created') addEa(state, event);
    if (event.kind === 'thread_opened') addThreadAgent(state, event);
    if (event.kind === 'spawned') addWorker(state, event.key, event.spec);
    applyToAgents(state, event.kind, event, at);
  },
};
