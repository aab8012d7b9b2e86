import { hasFault, liveSubtree } from '../../agents/hierarchy';
import type { Member } from '../../agents/member';
import type { Org } from '../../agents/org';
import { awaitsChoice, rivalsOf } from '../../changes/opinions/state';
import type { Change } from '../../changes/state';

/** The worker whose attempt this is. A team says for itself how far its members are. */
export function workerOn(org: Org, change: Change): Member | undefined {
  return change.run === undefined ? org.authorOf(change) : undefined;
}

/** `suspended`: it has work left, which waits for a person or for a budget. */
export function progressOf(org: Org, change: Change): 'running' | 'suspended' | 'over' {
  const worker = workerOn(org, change);
  const members = (worker ? liveSubtree(org.state, worker.agent) : []).map((agent) => org.member(agent));
  const withWork = members.filter(({ agent }) => (agent.mailbox.length > 0 || agent.unsettled) && !hasFault(agent));
  const canGoOn = ({ agent, waitsOutLimit }: Member): boolean =>
    (!agent.hold || waitsOutLimit) && !org.blockerFor(agent);
  if (members.some(({ busy }) => busy) || withWork.some(canGoOn)) return 'running';
  return withWork.length > 0 ? 'suspended' : 'over';
}

/** A worker whose attempt has come to nothing reports that only if all the others do too. */
export function awaitsRivals(org: Org, change: Change | undefined): boolean {
  if (!change || !awaitsChoice(change)) return false;
  return rivalsOf(org.changes.state, change).some((other) => other !== change && progressOf(org, other) !== 'over');
}
