import type { Org } from '../agents/org';
import type { BoundOperation } from '../backends/contract';
import { agentOperations } from './catalogue';
import type { RawClient } from './client';

/** The tools of a built-in agent. */
export function boundOperations(_org: Org, _key: number, client: RawClient): BoundOperation[] {
  return agentOperations.map(({ name, description, input }) => ({
    ...{ name, description, input },
    call: (value, signal) => client.call(name, value, signal),
  }));
}
