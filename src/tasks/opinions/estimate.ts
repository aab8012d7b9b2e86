import { dollars } from '../../agents/goal-budget';
import type { Org } from '../../agents/org';
import { listed } from '../../changes/wording';

const TASKS_COUNTED = 10;

/** The median cost of the latest tasks that workers on this backend have finished in this folder. */
function usualCost({ agents }: Pick<Org, 'agents'>, backend: string): number | undefined {
  const costs = agents
    .filter((agent) => agent.backend === backend && agent.change !== undefined && agent.run === undefined)
    .flatMap(({ attempt, spend }) => (attempt?.outcome === 'done' ? (spend.costUsd ?? []) : []))
    .slice(-TASKS_COUNTED)
    .sort((a, b) => a - b);
  return costs[Math.floor(costs.length / 2)];
}

/** What one task on all of these backends is likely to cost, in a sentence. Nothing if that is known for none of them. */
export function estimateFor(org: Pick<Org, 'agents'>, backends: string[]): string | undefined {
  const costs = backends.flatMap((backend) => usualCost(org, backend) ?? []);
  if (costs.length === 0) return undefined;
  const unknown = [...new Set(backends.filter((backend) => usualCost(org, backend) === undefined))];
  const total = dollars(costs.reduce((sum, cost) => sum + cost));
  const rest = unknown.length > 0 ? ` That leaves out ${listed(unknown)}, whose cost is not known.` : '';
  return `Going by earlier tasks in this folder, the ${backends.length} attempts at a task cost about ${total}.${rest}`;
}
