import type { AgentView } from '../../agents/view';
import type { RunSummary } from '../../teams/view';
import type { Folder } from '../folder';
import { shownAgents } from '../shown-agents';
import { isActive, isEa } from '../wording';
import type { TreeNode } from './nodes';

type Org = Pick<Folder, 'agents' | 'runs' | 'problems' | 'ea' | 'overview'>;

/** The run whose row an agent is under. A member's own workers stay under the member. */
function runAbove({ runs }: Pick<Org, 'runs'>, agent: AgentView): RunSummary | undefined {
  const run = runs.get(agent.run ?? '');
  return run?.owner === agent.parent ? run : undefined;
}

/** Those that are active or still have members. */
export function shownRuns(org: Pick<Org, 'agents' | 'runs'>): RunSummary[] {
  const staffed = new Set([...org.agents.values()].map((agent) => runAbove(org, agent)));
  return [...org.runs.values()].filter((run) => isActive(run) || staffed.has(run));
}

export function childrenOf(
  org: Pick<Org, 'agents' | 'ea' | 'overview' | 'problems' | 'runs'>,
  node: TreeNode,
): TreeNode[] {
  const { folder } = node;
  const agents = (fits: (agent: AgentView) => boolean) =>
    shownAgents(org)
      .filter(fits)
      .map(({ key }): TreeNode => ({ kind: 'agent', folder, agent: key }));
  switch (node.kind) {
    case 'problem':
      return [];
    case 'folder':
      return [
        ...org.problems.map((problem): TreeNode => ({ kind: 'problem', folder, problem })),
        ...agents(({ parent }) => parent === undefined),
      ];
    case 'run':
      return agents((agent) => runAbove(org, agent)?.id === node.run);
    case 'agent':
      return [
        ...agents((agent) => agent.parent === node.agent && isEa(agent)),
        ...agents((agent) => agent.parent === node.agent && !isEa(agent) && !runAbove(org, agent)),
        ...shownRuns(org)
          .filter(({ owner, ea }) => (org.agents.has(owner) ? owner : org.ea(ea)?.key) === node.agent)
          .map(({ id }): TreeNode => ({ kind: 'run', folder, run: id })),
      ];
  }
}
