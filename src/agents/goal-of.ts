import { ancestry } from './hierarchy';
import type { Org } from './org';
import type { AgentRecord } from './state';
import { refOf } from '../changes/checkout';
import { MAIN_THREAD, type Goal } from '../changes/goals/state';
import { isClosed } from '../changes/state';

type Folder = Pick<Org, 'changes' | 'state'>;

/** The goal that an agent works for now. Once its change is closed, a worker moves on with its thread. */
export function goalOf({ changes, state }: Folder, agent: AgentRecord): Goal | undefined {
  const { goals } = changes;
  if (agent.referee) return goals.find(changes.state.changes.get(agent.referee.change)?.goal);
  const change = changes.state.changes.get(agent.change ?? '');
  if (change && !isClosed(change)) return goals.find(change.goal);
  const links = ancestry(state, agent);
  const run = links.find((link) => link.run !== undefined)?.run;
  if (run !== undefined) return goals.ofRun(run);
  const own = goals.find(links.find(({ goal }) => goal !== undefined)?.goal);
  const thread = agent.thread ?? (agent.parent === undefined ? MAIN_THREAD : own?.thread);
  return (thread === undefined ? undefined : goals.latestOn(agent.ea, thread)) ?? own;
}

/** The goal of the work that an agent is starting. `words` describe that work, should it be the first of a goal. */
export async function goalForWorkOf(org: Folder, agent: AgentRecord, words: string): Promise<Goal> {
  const { goals } = org.changes;
  const known = goalOf(org, agent);
  const target = agent.parent === undefined && known?.thread === MAIN_THREAD ? known.target : undefined;
  const repository = target && (await org.changes.repository());
  // An EA's own chat never ends, so new work that begins there is for the branch that the user is on at that time.
  const hasLeft =
    typeof repository === 'object' && (await refOf(repository.git)) !== (known?.pull?.route?.from ?? target?.ref);
  const goal = goalOf(org, agent);
  if (goal && !(hasLeft && goal === known)) return goal;
  const request = goal?.requests.at(-1) ?? words;
  const thread = agent.thread ?? (agent.parent === undefined ? MAIN_THREAD : undefined);
  return goals.ask(goals.open(request, { ea: agent.ea, thread }), request);
}
