import type { AgentView } from '../agents/view';
import type { Folder } from './folder';

/** The agents that views list. A folder keeps every thread, so only the recent and the unfinished ones are among them. */
export function shownAgents({ agents, overview }: Pick<Folder, 'agents' | 'overview'>): AgentView[] {
  const recent = new Set(overview?.eas.flatMap(({ recentThreads }) => recentThreads));
  return [...agents.values()].filter(
    ({ key, ownThread, busy, delegating, hold, queued }) =>
      ownThread === undefined || recent.has(key) || busy || delegating || hold !== undefined || queued.length > 0,
  );
}

/** The start of the name of each thread that New Goal opens. */
export const CHAT_THREAD = 'chat:';

export function isChatThread({ ownThread }: AgentView): boolean {
  return ownThread?.startsWith(CHAT_THREAD) === true;
}
