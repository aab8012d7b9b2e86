import { shownChanges } from '../changes/describe';
import { senderName } from './entry-text';
import type { Office } from './office';
import type { Org } from './org';
import type { EventView, ProjectView, Standing } from './standing';
import type { OrgState } from './state';

/** Soonest first. */
export function eventViewsOf(state: OrgState, office: Office): EventView[] {
  return [...office.events.values()]
    .map(({ id, from, receiver, payload, due, everySeconds, cron, team }) => ({
      ...{ id, payload, due, everySeconds, cron },
      ea: office.id,
      sender: senderName(from),
      receiver: state.agents.get(receiver)?.name ?? '',
      agent: receiver,
      team: team?.file,
    }))
    .sort((a, b) => a.due - b.due);
}

function projectViewsOf(office: Office): ProjectView[] {
  return [...office.projects].map(([id, name]) => {
    const work = [...office.work.values()].filter(({ project }) => project === id);
    return {
      id,
      ea: office.id,
      name,
      tasks: { total: work.length, done: work.filter(({ status }) => status === 'done').length },
    };
  });
}

export function standingOf({ state, services, changes }: Org): Standing {
  const offices = [...state.offices.values()];
  const { dashboard, terminal, limits } = services.settings.current;
  return {
    activeEa: state.activeEa,
    eas: offices.map(({ id, key, name, description, spent }) => ({ id, key, name, description, spent })),
    projects: offices.flatMap(projectViewsOf),
    events: offices.flatMap((office) => eventViewsOf(state, office)).sort((a, b) => a.due - b.due),
    changes: shownChanges(changes),
    lastLanded: changes.state.landings.at(-1)?.change,
    brokenBase: changes.brokenBase,
    settings: { dashboard, terminal, limits },
  };
}
