import { oneLine } from '../system/excerpt';
import type { ScheduledEvent, OrgEvent } from './events';
import { isEa } from './hierarchy';
import type { Happening, WorkRecord } from './overview';
import type { AgentRecord } from './state';
import type { Spend } from './view';

const HAPPENINGS_KEPT = 200;
const WORK_RECORDS_KEPT = 1000;

/** What belongs to one EA besides its agents. Nothing in it is visible from another. */
export interface EaState {
  id: number;
  /** That of its root. */
  key: number;
  /** The key of each thread's agent, by thread. */
  threads: Map<string, number>;
  /** The keys of the few thread agents that were last active, the latest last. */
  recentThreads: number[];
  /** The key of the root or the thread's agent that last got mail or ended a turn. */
  lastActive: number;
  /** The same, leaving out scheduled events. */
  lastAsked: number;
  name: string;
  description: string;
  notes: string;
  /** By all its agents, dismissed ones included, since the budget was last reset. */
  spent: Spend;
  /** The open ones, by id. */
  projects: Map<number, string>;
  nextProject: number;
  events: Map<string, ScheduledEvent>;
  /** By the worker's key. */
  work: Map<number, WorkRecord>;
  happenings: Happening[];
}

export function newEaState(id: number, key: number, name: string, description = ''): EaState {
  const empty = { projects: new Map(), events: new Map(), work: new Map(), happenings: [] };
  const threads = { threads: new Map(), recentThreads: [], lastActive: key, lastAsked: key };
  return { id, key, name, description, notes: '', spent: {}, nextProject: 1, ...empty, ...threads };
}

/** `key` is that of the thread's agent. */
export function forgetThread(eaState: EaState, thread: string, key: number): void {
  eaState.threads.delete(thread);
  eaState.recentThreads = eaState.recentThreads.filter((other) => other !== key);
  for (const field of ['lastActive', 'lastAsked'] as const) if (eaState[field] === key) eaState[field] = eaState.key;
}

export function involves({ receiver, from }: ScheduledEvent, agent: number): boolean {
  return receiver === agent || (from.kind === 'agent' && from.key === agent);
}

/** What an event about `agent` changes in its EA's state. It comes before the change to the agent itself. */
export function applyToEa(eaState: EaState, agent: AgentRecord, event: OrgEvent, at: number): void {
  const { key, name } = agent;
  const work = eaState.work.get(key);
  const tell = (kind: Happening['kind'], text: string): void => {
    if (eaState.happenings.push({ at, agent: key, name, kind, text: oneLine(text, 200) }) > HAPPENINGS_KEPT)
      eaState.happenings.shift();
  };
  switch (event.kind) {
    case 'spawned': {
      const { task, backend, project } = event.spec;
      if (task === undefined) break;
      eaState.work.set(key, { key, agent: name, backend, project, task, status: 'open', startedAt: at });
      if (eaState.work.size > WORK_RECORDS_KEPT) eaState.work.delete(eaState.work.keys().next().value ?? key);
      tell('spawned', task);
      break;
    }
    case 'reported':
      if (agent.killed || !event.final) break;
      if (work) Object.assign(work, { status: 'done', endedAt: at, report: oneLine(event.mail.text, 500) });
      tell('reported', event.mail.text);
      break;
    case 'turn_ended':
      if (event.outcome.fault && !agent.isAssigned) tell('failed', event.outcome.fault.message);
      else if (isEa(agent) && event.outcome.answer) tell('answered', event.outcome.answer);
      break;
    case 'killed':
      for (const [id, scheduled] of eaState.events) if (involves(scheduled, key)) eaState.events.delete(id);
      if (work?.status !== 'open') break;
      Object.assign(work, { status: 'killed', endedAt: at });
      tell('killed', work.task);
      break;
    case 'scheduled':
      eaState.events.set(event.event.id, { ...event.event });
      break;
    case 'fired': {
      const fired = eaState.events.get(event.id);
      if (fired && event.next !== undefined) fired.due = event.next;
      else eaState.events.delete(event.id);
      if (event.mail) tell('event', event.mail.text);
      break;
    }
    case 'unscheduled':
      eaState.events.delete(event.id);
      break;
    case 'project_added':
      eaState.projects.set(event.id, event.name);
      eaState.nextProject = Math.max(eaState.nextProject, event.id + 1);
      break;
    case 'project_completed':
      eaState.projects.delete(event.id);
      break;
    case 'notes':
      eaState.notes = event.notes;
      break;
    case 'budget_reset':
      eaState.spent = {};
      break;
    default:
    // The rest concern the agent alone.
  }
}
