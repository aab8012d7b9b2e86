import type { AgentView } from '../agents/view';
import { isReview, needsIn, type Need as FolderNeed } from '../controller/needs';
import type { Folder } from './folder';
import type { Folders } from './folders';
import { count, inert } from './wording';

export { isReview };

/** Its `subject` and `summary` are safe to show in a label or a notification. */
export type Need = FolderNeed & { folder: Folder };
export type AgentNeed = Need & { agent: AgentView };

export function needsOfFolder(folder: Folder): Need[] {
  return needsIn(folder).map((need) => ({
    ...need,
    folder,
    id: `${folder.uri.toString()} ${need.id}`,
    subject: inert(need.kind === 'problem' ? folder.name : need.subject),
    summary: inert(need.summary),
  }));
}

/** All that waits for a person, with permission requests first. */
export function allNeeds(folders: Pick<Folders, 'all'>): Need[] {
  return folders.all
    .flatMap(({ needs }) => needs)
    .sort((a, b) => Number(b.kind === 'request') - Number(a.kind === 'request'));
}

/** What agents wait for. */
export function needsOf(folders: Pick<Folders, 'all'>): AgentNeed[] {
  return allNeeds(folders).filter((need) => 'agent' in need);
}

/** Needs of one sort share a notification. */
export function sortOf(need: Need): Need['kind'] | 'review' {
  return isReview(need) ? 'review' : need.kind;
}

/** A chat shows its folder's errors, its goal, its agent's hold, and the requests of that agent and of all under it. */
export function isInChatOf(shown: { folder: Folder; agent: number } | undefined, need: Need): boolean {
  if (shown?.folder !== need.folder) return false;
  if (need.kind === 'problem') return need.problem.severity === 'error';
  if (need.kind === 'goal') return need.of.thread !== undefined && need.of.agent === shown.agent;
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
    return { message: `${first.subject}: ${summary}.`, action: 'Show' };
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
