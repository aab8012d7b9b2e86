import { oneLine } from '../system/excerpt';
import type { Appointment, OrgEvent } from './events';
import type { Happening, WorkRecord } from './standing';
import type { AgentRecord } from './state';
import type { Spend } from './view';

const HAPPENINGS_KEPT = 200;
const WORK_RECORDS_KEPT = 1000;

/** What belongs to one EA besides its agents. Nothing in it is visible from another. */
export interface Office {
  id: number;
  /** Its EA's. */
  key: number;
  name: string;
  description: string;
  notes: string;
  /** By all its agents, dismissed ones included, since the budget was last reset. */
  spent: Spend;
  /** The open ones, by id. */
  projects: Map<number, string>;
  nextProject: number;
  events: Map<string, Appointment>;
  /** By the worker's key. */
  work: Map<number, WorkRecord>;
  happenings: Happening[];
}

export function newOffice(id: number, key: number, name: string, description = ''): Office {
  const empty = { projects: new Map(), events: new Map(), work: new Map(), happenings: [] };
  return { id, key, name, description, notes: '', spent: {}, nextProject: 1, ...empty };
}

export function involves({ receiver, from }: Appointment, agent: number): boolean {
  return receiver === agent || (from.kind === 'agent' && from.key === agent);
}

/** What an event about `agent` changes in its office. It comes before the change to the agent itself. */
export function applyToOffice(office: Office, agent: AgentRecord, event: OrgEvent, at: number): void {
  const { key, name } = agent;
  const work = office.work.get(key);
  const tell = (kind: Happening['kind'], text: string): void => {
    if (office.happenings.push({ at, agent: key, name, kind, text: oneLine(text, 200) }) > HAPPENINGS_KEPT)
      office.happenings.shift();
  };
  switch (event.kind) {
    case 'spawned': {
      const { task, backend, project } = event.spec;
      if (task === undefined) break;
      office.work.set(key, { key, agent: name, backend, project, task, status: 'open', startedAt: at });
      if (office.work.size > WORK_RECORDS_KEPT) office.work.delete(Math.min(...office.work.keys()));
      tell('spawned', task);
      break;
    }
    case 'reported':
      if (agent.killed || !event.final) break;
      if (work) Object.assign(work, { status: 'done', endedAt: at, report: oneLine(event.mail.text, 500) });
      tell('reported', event.mail.text);
      break;
    case 'turn_ended':
      if (event.outcome.fault) tell('failed', event.outcome.fault.message);
      else if (agent.parent === undefined && event.outcome.answer) tell('answered', event.outcome.answer);
      break;
    case 'killed':
      for (const [id, scheduled] of office.events) if (involves(scheduled, key)) office.events.delete(id);
      if (work?.status !== 'open') break;
      Object.assign(work, { status: 'killed', endedAt: at });
      tell('killed', work.task);
      break;
    case 'scheduled':
      office.events.set(event.event.id, { ...event.event });
      break;
    case 'fired': {
      const fired = office.events.get(event.id);
      if (fired && event.next !== undefined) fired.due = event.next;
      else office.events.delete(event.id);
      if (event.mail) tell('event', event.mail.text);
      break;
    }
    case 'unscheduled':
      office.events.delete(event.id);
      break;
    case 'project_added':
      office.projects.set(event.id, event.name);
      office.nextProject = Math.max(office.nextProject, event.id + 1);
      break;
    case 'project_completed':
      office.projects.delete(event.id);
      break;
    case 'notes':
      office.notes = event.notes;
      break;
    case 'budget_reset':
      office.spent = {};
      break;
    default:
    // The rest concern the agent alone.
  }
}
