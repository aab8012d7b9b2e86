import { agentWithKey } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import { traitsOf } from '../agents/traits';
import type { AgentRecord } from '../agents/state';
import type { BoundOperation } from '../backends/contract';
import { agentOperations } from './catalogue';
import type { RawClient } from './client';

const FOR_REFEREES = ['update_agent_status', 'run_outside_sandbox'];

/** A reviewer or a judge can neither reach the authors nor learn who they are. */
export function mayCall({ referee }: AgentRecord, operation: string): boolean {
  return !referee || FOR_REFEREES.includes(operation);
}

/** The operations that are of use to an agent now, whichever way it gets its tools. */
export function operationsOfferedTo(org: Org, key: number): typeof agentOperations {
  const agent = agentWithKey(org.state, key);
  const traits = traitsOf(org, agent);
  return agentOperations.filter(
    ({ name, offeredWith }) => mayCall(agent, name) && (offeredWith === undefined || traits[offeredWith]),
  );
}

/** The tools of a built-in agent. */
export function boundOperations(org: Org, key: number, client: RawClient): BoundOperation[] {
  return operationsOfferedTo(org, key).map(({ name, description, input }) => ({
    ...{ name, description, input },
    call: (value, signal) => client.call(name, value, signal),
  }));
}
