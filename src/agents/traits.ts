import { homeChannel } from '../config/slack';
import type { Trait } from '../operations/operation';
import { ancestry, isEa, seatOf } from './hierarchy';
import type { Org } from './org';
import type { AgentRecord } from './state';

/** What decides which tools an agent is offered. */
export function traitsOf(
  org: Pick<Org, 'member' | 'services' | 'state' | 'teamRolesOver'>,
  agent: AgentRecord,
): Record<Trait, boolean> {
  const { computer, slack, limits } = org.services.settings.current;
  return {
    ea: isEa(agent),
    worker: !isEa(agent),
    delegation: !agent.watchdog && ancestry(org.state, seatOf(org.state, agent)).length <= limits.maxDepth,
    sandbox: org.member(agent).sandbox?.isConfined === true && !org.member(agent).isRemote,
    computer: computer.enabled,
    slack: homeChannel(slack) !== undefined,
    memory: org.teamRolesOver(agent)[0]?.sharesMemory ?? true,
  };
}
