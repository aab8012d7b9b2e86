import type { AgentView } from '../agents/view';
import type { ChangeView } from '../changes/view';
import type { Problem } from '../config/problem';
import { oneLine } from '../system/excerpt';
import type { RunSummary } from '../teams/view';
import type { Folder } from './folder';
import type { Folders } from './folders';
import { isPast } from './review/details';
import { shownRuns } from './tree/children';
import { awaitsUser, count, fullTitleOf, holdLook, inert, isAiling, NEEDS_PERMISSION, stateOf } from './wording';

export interface AgentNeed {
  /** The same for as long as it is the same need. */
  id: string;
  folder: Folder;
  agent: AgentView;
  /** Cadre's words, never an agent's. */
  summary: string;
  /** What it asks for, or what went wrong. These may be an agent's words. */
  detail?: string;
  /** The goal whose notification tells of it, so that it has none of its own. */
  goal?: string;
  /** `hold` also stands for an agent that is stuck or in error. */
  kind: 'request' | 'hold';
}

/** A plan to approve, or a run to resume. */
interface RunNeed extends Pick<AgentNeed, 'id' | 'folder' | 'summary' | 'detail' | 'goal'> {
  run: RunSummary;
  kind: 'plan';
}

interface ChangeNeed extends Pick<AgentNeed, 'id' | 'folder' | 'summary' | 'detail' | 'goal'> {
  /** Its author, or the branch that fails by itself. */
  subject: string;
  /** Only if it waits for review. */
  review?: string;
  kind: 'change';
}

/** What keeps agents, or a scheduled run, from starting. */
interface ProblemNeed extends Pick<AgentNeed, 'id' | 'folder' | 'summary' | 'detail' | 'goal'> {
  problem: Problem;
  kind: 'problem';
}

export type Need = AgentNeed | RunNeed | ChangeNeed | ProblemNeed;

function problemNeedsIn(folder: Folder): ProblemNeed[] {
  return folder.problems
    .filter(({ severity, missedRun }) => severity === 'error' || missedRun)
    .map((problem) => ({
      id: `problem ${folder.uri.toString()} ${problem.budget ? 'budget' : problem.message}`,
      folder,
      summary: inert(oneLine(problem.message, 300)),
      problem,
      kind: 'problem',
    }));
}

function changeNeedId({ id, status }: Pick<ChangeView, 'id' | 'status'>): string {
  return `change ${id} ${status}`;
}

function changeNeedsIn(folder: Folder): ChangeNeed[] {
  const { changes = [], brokenBase } = folder.overview ?? {};
  const needs = changes.filter(awaitsUser).map((change): ChangeNeed => {
    const { id, status, agent, reason = '' } = change;
    const summary =
      status === 'blocked'
        ? `Its change cannot land yet. ${oneLine(reason, 200).replace(/\.$/, '')}`
        : `Its change ${status === 'pending' ? 'needs review' : 'did not land'}`;
    return {
      id: changeNeedId(change),
      folder,
      summary: inert(summary),
      detail: change.title,
      goal: change.goal,
      subject: agent,
      review: status === 'pending' ? id : undefined,
      kind: 'change',
    };
  });
  // It matters for as long as there is work that it would keep from landing.
  if (!brokenBase || changes.every(isPast)) return needs;
  const summary = 'It fails verify by itself, so only work that mends it can land';
  return [{ id: `base ${brokenBase.commit}`, folder, summary, subject: brokenBase.branch, kind: 'change' }, ...needs];
}

/** All that waits for a person. */
export function allNeeds(folders: Folders): Need[] {
  const runs = folders.all.flatMap((folder) =>
    shownRuns(folder)
      .filter(({ phase }) => phase === 'approval' || phase === 'interrupted')
      .map((run): RunNeed => {
        const summary = run.phase === 'approval' ? 'Its plan needs approval' : 'Interrupted';
        return { id: `${run.phase} ${run.id}`, folder, run, summary, detail: run.goal, kind: 'plan' };
      }),
  );
  return [...needsOf(folders), ...folders.all.flatMap(problemNeedsIn), ...runs, ...folders.all.flatMap(changeNeedsIn)];
}

/** Work that is ready and holds nobody up. */
export function isReview(need: Need): need is ChangeNeed & { review: string } {
  return need.kind === 'change' && need.review !== undefined;
}

/** Needs of one sort share a notification. */
export function sortOf(need: Need): Need['kind'] | 'review' {
  return isReview(need) ? 'review' : need.kind;
}

/** Who has the need. */
export function subjectOf(need: Need): string {
  if (need.kind === 'problem') return inert(need.folder.name);
  if (need.kind === 'change') return inert(need.subject);
  return inert(need.kind === 'plan' ? need.run.name : fullTitleOf(need.folder.agents, need.agent));
}

/** What agents wait for: permission requests first, oldest first. */
export function needsOf(folders: Folders): AgentNeed[] {
  return folders.all.flatMap(needsIn).sort((a, b) => Number(a.kind === 'hold') - Number(b.kind === 'hold'));
}

export function needsIn(folder: Folder): AgentNeed[] {
  const requests = [...folder.requests.values()].flatMap(({ id, agent: key, title, action }): AgentNeed[] => {
    const agent = folder.agents.get(key);
    const detail = action.kind === 'command' ? action.command : title;
    const goal = action.kind === 'budget' ? action.goal : undefined;
    const summary = goal === undefined ? NEEDS_PERMISSION : 'Its goal is out of budget';
    return agent ? [{ id, folder, agent, summary, detail, goal, kind: 'request' }] : [];
  });
  const holds = [...folder.agents.values()].flatMap((agent): AgentNeed[] => {
    const hold = agent.busy ? undefined : agent.hold;
    // One that is limited goes on by itself.
    if (hold ? hold.kind === 'limited' : !isAiling(agent)) return [];
    const id = `${folder.uri.toString()}#${agent.key} ${hold?.kind ?? agent.health}`;
    const { label } = hold ? holdLook(hold) : stateOf({ ...agent, hold });
    return [{ id, folder, agent, summary: label, detail: hold?.message ?? agent.symptom, kind: 'hold' }];
  });
  return [...requests, ...holds];
}

/** A chat shows its folder's errors, its agent's hold, and the requests of that agent and of all under it. */
export function isInChatOf(shown: { folder: Folder; agent: number } | undefined, need: Need): boolean {
  if (shown?.folder !== need.folder) return false;
  if (need.kind === 'problem') return need.problem.severity === 'error';
  if (!('agent' in need)) return false;
  const { folder, agent, kind } = need;
  for (let link: AgentView | undefined = agent; link; link = folder.agents.get(link.reportsTo ?? link.parent ?? -1)) {
    if (link.key === shown.agent) return link === agent || kind === 'request';
  }
  return false;
}

/** The notification for `first`, among `all` needs. Interrupted work is resumed as a whole, so it is counted as a whole. */
export function noticeOf(first: Need, all: Need[]): { message: string; action: 'Resume' | 'Show' } {
  if (first.kind === 'problem') return { message: first.summary, action: 'Show' };
  if (!isInterrupted(first)) {
    const summary = first.summary.replace(/^./, (letter) => letter.toLowerCase());
    return { message: `${subjectOf(first)}: ${summary}.`, action: 'Show' };
  }
  const interrupted = all.filter(isInterrupted);
  const runs = interrupted.filter(({ kind }) => kind === 'plan').length;
  const agents = interrupted.length - runs;
  const atWork = [agents > 0 && count(agents, 'agent'), runs > 0 && count(runs, 'team')].filter(Boolean).join(' and ');
  return { message: `Cadre was closed with ${atWork} at work.`, action: 'Resume' };
}

export function isInterrupted(need: Need): boolean {
  return need.kind === 'plan'
    ? need.run.phase === 'interrupted'
    : need.kind === 'hold' && need.agent.hold?.kind === 'interrupted';
}
