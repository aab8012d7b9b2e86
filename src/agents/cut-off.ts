import type { Org } from './org';
import type { AgentRecord } from './state';

/** A wait for a limit goes on over a reload, but one that ended longer ago must not start an agent by surprise. */
const STALE_WAIT_MS = 600_000;

/** Puts the last controller's unfinished work on hold, so that opening a folder starts no agent. */
export async function holdCutOffWork(
  org: Pick<Org, 'agents' | 'member' | 'record' | 'services' | 'spentGoalBudgetOf'>,
): Promise<void> {
  const now = org.services.clock.now();
  // One that its goal's budget has stopped waits for a person already.
  const cutOff = org.agents.filter(
    (agent) => wouldGoOn(agent, now) && (agent.turn || agent.unsettled || !org.spentGoalBudgetOf(agent)),
  );
  if (cutOff.length === 0) return;
  for (const agent of cutOff) if (agent.turn) org.member(agent).chat.closeStaleCards();
  const hold = { kind: 'interrupted', message: 'Cadre was closed before this agent had finished.' } as const;
  await org.record({ kind: 'held', keys: cutOff.map(({ key }) => key), hold });
}

function wouldGoOn({ mailbox, unsettled, hold }: AgentRecord, now: number): boolean {
  if (mailbox.length === 0 && !unsettled) return false;
  return !hold || (hold.kind === 'limited' && hold.retryAt < now - STALE_WAIT_MS);
}
