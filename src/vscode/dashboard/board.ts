import type { AgentView } from '../../agents/view';
import { oneLine } from '../../system/excerpt';
import type { RunSummary } from '../../teams/view';
import { questionOf, type Question } from '../chat/questions';
import type { Folder } from '../folder';
import { queuedEvents } from '../overview/events-view';
import { openProjects } from '../overview/projects-view';
import { problemCommand } from '../tree/folder-row';
import { fullTitleOf, isActive, titleOf } from '../wording';
import type { Board, Card } from './protocol';

export const PREVIEW = 300;
export const RECENT_RUNS = 4;

export function cardsOf(folder: Folder): Card[] {
  return folder.team.map((agent) => {
    const own = folder.needs.filter((need) =>
      'agent' in need
        ? need.agent === agent
        : need.kind === 'change' && need.change !== undefined && need.change === agent.change,
    );
    const card: Card & Partial<AgentView> = {
      ...agent,
      title: titleOf(agent),
      task: agent.task && oneLine(agent.task, PREVIEW),
      hold: agent.hold && !agent.busy ? { ...agent.hold, message: oneLine(agent.hold.message, PREVIEW) } : undefined,
      asks: own.some(({ kind, id }) => kind === 'request' && folder.requests.get(id)?.action.kind !== 'question'),
      needsYou: own.length > 0,
    };
    delete card.queued;
    delete card.modes;
    return card;
  });
}

export function questionsOf({ requests, agents }: Folder): Question[] {
  return [...requests.values()].flatMap((request) => {
    const asker = agents.get(request.agent);
    return asker ? questionOf(agents, request, asker, fullTitleOf(agents, asker)) : [];
  });
}

/** `past` has the runs that ended before the folder's own view of them begins. */
export function boardOf(folder: Folder, past: RunSummary[]): Partial<Board> {
  const { overview } = folder;
  const active = overview?.activeEa;
  const problems = folder.problems
    .filter(({ ea = active }) => ea === active)
    .map((problem) => ({
      ...problem,
      action: problemCommand({ kind: 'problem', folder: folder.uri.toString(), problem }).title,
    }));
  if (!overview) return { problems };

  const known = new Map([...past, ...folder.runs.values()].map((run) => [run.id, run]));
  const runs = [...known.values()].filter(({ ea }) => ea === active).sort((a, b) => b.startedAt - a.startedAt);
  const needs: Board['needs'] = {};
  for (const { ea = overview.activeEa } of folder.needs) needs[ea] = (needs[ea] ?? 0) + 1;
  const events = queuedEvents(folder).map((event) => ({ ...event, payload: oneLine(event.payload, PREVIEW) }));
  return {
    overview: { ...overview, projects: openProjects(folder), events },
    needs,
    problems,
    runs: [...runs.filter(isActive), ...runs.filter((run) => !isActive(run)).slice(0, RECENT_RUNS)],
  };
}
