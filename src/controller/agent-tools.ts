import { agentWithKey } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import { traitsOf } from '../agents/traits';
import type { BoundOperation } from '../backends/contract';
import { agentOperations } from './catalogue';
import type { RawClient } from './client';

/** The operations that are of use to an agent now, whichever way it gets its tools. */
export function operationsOfferedTo(org: Org, key: number): typeof agentOperations {
  const traits = traitsOf(org, agentWithKey(org.state, key));
  return agentOperations.filter(({ offeredWith }) => offeredWith === undefined || traits[offeredWith]);
}

/** The tools of a built-in agent. */
export function boundOperations(org: Org, key: number, client: RawClient): BoundOperation[] {
  return operationsOfferedTo(org, key).map(({ name, description, input }) => ({
    ...{ name, description, input },
    call: (value, signal) => client.call(name, value, signal),
  }));
}
