import { isLive } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import { ALL_STOPPED } from '../agents/state';
import type { Landings } from './landings';

/** Stops every turn at once. No report of it wakes anyone, and unread mail waits for a person. */
export async function stopEverything(
  org: Pick<Org, 'agents' | 'member' | 'onStopAll' | 'record' | 'whilePaused'>,
  landings: Pick<Landings, 'stopAll'>,
  ea?: number,
): Promise<void> {
  const agents = org.agents.filter((agent) => isLive(agent) && agent.ea === (ea ?? agent.ea));
  await org.whilePaused(async () => {
    org.onStopAll.emit(ea);
    await Promise.all([...agents.map((agent) => org.member(agent).stop()), ea === undefined && landings.stopAll()]);
    await org.record({ kind: 'halted', keys: agents.map(({ key }) => key), hold: ALL_STOPPED });
    // Whatever they left running goes with their processes. A terminal is the user's to look at, and could not be loaded again.
    const members = agents.map((agent) => org.member(agent)).filter(({ inTerminal }) => !inTerminal);
    await Promise.all(members.map(({ session }) => session.end()));
  });
}
