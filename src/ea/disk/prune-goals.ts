import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { involves } from '../../agents/ea-state';
import { isEa, subtree } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import type { Goal } from '../../changes/goals/state';
import { isInReview } from '../../changes/pulls/state';
import { isClosed } from '../../changes/state';
import { Refusal } from '../../operations/refusal';
import { operation, type EaContext } from '../operations/context';
import { DAY_MS } from './caches';
import { deleteUnusedObjects } from './objects';
import { usageOf } from './usage';

/** An agent at work may be taking a snapshot that no chat has yet. */
const BUSY_MARGIN_MS = 3_600_000;

export const pruneGoals = operation({
  name: 'prune_goals',
  description:
    "Delete the chats and snapshots of old goals that are finished, and say what takes the space. A goal's branches and its record stay.",
  for: 'people',
  input: z.strictObject({
    older_than_days: z.number().min(0).default(30).describe('Only goals in which nothing has happened for this long.'),
    goal: z.string().optional().describe('Only this goal, whatever its age.'),
    dry_run: z.boolean().default(false).describe('Say what would be deleted, and delete nothing.'),
  }),
  async run({ older_than_days, goal: id, dry_run }, context) {
    const { org, scope, cleaner } = context;
    const { goals } = org.changes;
    const latest = Date.now() - older_than_days * DAY_MS;
    const isOld = (goal: Goal): boolean =>
      (goal.ea === scope.eaState.id || !org.state.eaStates.has(goal.ea)) &&
      Math.max(goal.workedAt, ...goals.changesOf(goal).map(({ at }) => at)) <= latest;
    const chosen = goals.all.filter(
      (goal) => goal.run === undefined && (id === undefined ? isOld(goal) : goal.id === id),
    );
    const reasons = new Map(chosen.map((goal) => [goal, reasonToKeep(goal, context)]));
    const finished = chosen.filter((goal) => reasons.get(goal) === undefined);
    const kept = [...reasons].flatMap(([goal, reason]) => (reason === undefined ? [] : { goal: goal.id, reason }));
    if (id !== undefined && finished.length === 0)
      throw new Refusal(`The goal ${id} cannot be deleted: ${kept[0]?.reason ?? 'there is no such goal'}.`);

    const remains = remainsOf(org, finished).filter(({ agents, places }) => agents.length + places.length > 0);
    if (!dry_run) {
      for (const each of remains) await remove(org, each);
      await cleaner.sweep();
      const isBusy = org.presentMembers.some(({ busy }) => busy);
      await deleteUnusedObjects(org, Date.now() - (isBusy ? BUSY_MARGIN_MS : 0));
    }
    return { pruned: remains.map(({ goal }) => goal.id), kept, usage: await usageOf(org.services.stateDir) };
  },
});

function reasonToKeep(goal: Goal, { org, goals }: EaContext): string | undefined {
  const progress = goals.progressOf(goal);
  const events = [...(org.state.eaStates.get(goal.ea)?.events.values() ?? [])];
  const isAwaited = ({ agent }: { agent: AgentRecord }): boolean =>
    agent.parent !== undefined && (agent.mailbox.length > 0 || events.some((event) => involves(event, agent.key)));
  if (progress.isAtWork) return 'it is still going';
  if (![...progress.changes, ...org.changes.goals.unmergedOf(goal)].every(isClosed))
    return 'some of its work has not landed. Land or discard that first';
  if (isInReview(goal.pull)) return 'its pull request is open';
  const isScheduled = events.some(({ thread }) => thread !== undefined && thread === goal.thread);
  return isScheduled || progress.members.some(isAwaited) ? 'mail or a scheduled event waits for it' : undefined;
}

interface Remains {
  goal: Goal;
  agents: AgentRecord[];
  /** Files and folders that exist. */
  places: string[];
}

/** What belongs to each of these goals and to no goal that is kept. An EA's own chat belongs to no goal. */
function remainsOf(org: Org, finished: Goal[]): Remains[] {
  const { state, changes, services } = org;
  const doomed = new Set(finished);
  const staying = changes.goals.all.filter((goal) => !doomed.has(goal));
  const [keys, threads] = [new Set(staying.flatMap(keysOf)), new Set(staying.map(({ thread }) => thread))];
  const workers = new Map<string | undefined, AgentRecord[]>();
  for (const agent of org.agents) {
    const goal = changes.state.changes.get(agent.change ?? '')?.goal ?? agent.goal;
    if (!workers.get(goal)?.push(agent)) workers.set(goal, [agent]);
  }
  return finished.map((goal) => {
    const thread =
      goal.thread && !threads.has(goal.thread) ? state.eaStates.get(goal.ea)?.threads.get(goal.thread) : undefined;
    const own = [...new Set([...keysOf(goal), ...(workers.get(goal.id) ?? []).map(({ key }) => key)])].filter((key) => {
      const agent = state.agents.get(key);
      return !keys.has(key) && (!agent || (!isEa(agent) && agent.run === undefined));
    });
    const found = [...own, ...(thread === undefined ? [] : [thread])].flatMap((key) => state.agents.get(key) ?? []);
    const agents = [...new Set(found.flatMap((agent) => subtree(state, agent)))];
    const names = [...new Set([...own, ...agents.map(({ key }) => key)])].map(String);
    const ids = changes.goals
      .changesOf(goal)
      .flatMap(({ id, run }) => (run === undefined && changes.get(id).goal === goal.id ? id : []));
    const places = [
      ...names.map((key) => path.join('transcripts', `${key}.jsonl`)),
      ...[...names, ...ids].map((name) => path.join('agents', name)),
    ].map((place) => path.join(services.stateDir, place));
    return { goal, agents, places: places.filter((place) => fs.existsSync(place)) };
  });
}

function keysOf({ reportsCost }: Goal): number[] {
  return Object.keys(reportsCost).map(Number);
}

async function remove(org: Org, { agents, places }: Remains): Promise<void> {
  const present = agents.filter(({ key }) => org.state.agents.has(key));
  const chats = present.map((agent) => org.member(agent).chat);
  for (const agent of present) if (!agent.killed) await org.kill(agent, undefined);
  if (present.length > 0) await org.dismiss(present);
  for (const { transcript } of chats) transcript.flush();
  for (const place of places) await fs.promises.rm(place, { recursive: true, force: true });
}
