import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { NO_BACKEND } from '../../agents/backend-list';
import { freeName, isLive, readerOf } from '../../agents/hierarchy';
import type { Merge } from '../../changes/pulls/branch';
import { mergeKey, type Pushed, type Repair, type Reply } from '../../changes/pulls/state';
import { CADRE } from '../../chat/mail';
import { ForgeError, type CheckRun } from '../../forges/forge';
import { logExcerpt } from '../../forges/log-excerpt';
import { quoted } from '../../forges/text';
import { record, type Connection } from './connection';
import { cleanerFor } from './description';
import { repairerOf } from './due';
import { answersIn, mergePrompt, repairPrompt, type Topic } from './prompts';

/** For all logs of one repair. */
const LOG_LENGTH = 16_000;
const LOGS_READ = 4;
const ANSWER_LENGTH = 6000;

interface Order extends Omit<Repair, 'change'> {
  title: string;
  task: string;
  commitMessage?: string;
}

/** Gives failed checks and review comments to one worker. */
export async function startRepair(connection: Connection, failed: CheckRun[], topics: Topic[]): Promise<void> {
  const limit = LOG_LENGTH / Math.min(failed.length, LOGS_READ);
  // The jobs of a matrix mostly fail alike.
  const logs = await Promise.all(
    failed.map(async (check, at) => ({
      name: check.name,
      log: at < LOGS_READ ? logExcerpt(await check.log(), limit) : '(left out)',
    })),
  );
  await start(connection, {
    title: failed.length > 0 ? 'Fix the failed checks' : 'Address the review comments',
    task: repairPrompt(logs, topics),
    checks: failed.map(({ id, name }) => ({ id, name })),
    asks: topics.map(({ fresh }) => ({
      comments: fresh.map(({ id }) => id),
      url: fresh.at(-1)?.url ?? '',
      thread: fresh[0]?.thread,
    })),
  });
}

/**
 * Has a worker merge the branch with its `base`, or else with what a person has pushed. To the queue that is a change whose
 * work is all of the pull request, and whose target is the other side, so it is merged, checked and verified as any other.
 */
export async function startMerge(connection: Connection, pull: Pushed, merge: Merge, base?: string): Promise<void> {
  const { shared, branch, route } = connection;
  const source = base ?? `what was pushed to ${route.pushRemote}`;
  if (pull.handled.has(mergeKey(merge)))
    throw new ForgeError(`${route.branch} has to be merged with ${source}, and that was given up.`);
  await shared.repository.git.text('update-ref', '-m', 'cadre', branch.mergeRef, merge.theirs);
  const commitMessage = await branch.messageFor(merge, source);
  await start(connection, {
    title: `Merge ${source}`,
    task: mergePrompt(source),
    commitMessage,
    checks: [],
    asks: [],
    merge,
  });
}

async function start(connection: Connection, { title, task: details, commitMessage, ...repair }: Order): Promise<void> {
  // The title comes first, because views show only the start of a task.
  const task = `${title}.\n\n${details}`;
  const { org, goal, shared, branch, signal } = connection;
  const { changes } = org;
  const { merge } = repair;
  const parent = org.eaOf(goal);
  const last = changes.goals.changesOf(goal).findLast(({ status }) => status === 'landed');
  const author = org.agents.findLast(({ change }) => change !== undefined && change === last?.id);
  // A team's member may have a backend that only its team file knows, or one that cannot read a task.
  const authors = org.backends.find(author?.backend);
  const isFit = authors !== undefined && !authors.runsCommand && !authors.typesInto;
  const backend = isFit ? author?.backend : await org.backends.resolve(readerOf(org.state, parent, goal.thread));
  if (backend === undefined) throw new ForgeError(`Its pull request needs a repair. ${NO_BACKEND}`);
  org.checkRoom(parent, 1);

  const name = freeName('repair', org.liveNames(goal.ea));
  const rules = { ...last?.rules, land: 'pr' } as const;
  const origin = { title, agent: name, ea: goal.ea, goal: goal.id, rules, byAgent: last?.byAgent, commitMessage };
  const place = merge && { ref: branch.mergeRef, point: { start: merge.ours, onto: merge.since ?? merge.theirs } };
  const { change } = await changes.open(origin, { after: [], signal, ...place });
  const thread = goal.thread || undefined;
  const workdir = path.resolve(changes.rootOf(change), shared.repository.prefix);
  const spec = {
    name,
    task,
    backend,
    model: isFit ? author?.model : goal.model,
    workdir,
    change: change.id,
    goal: goal.id,
    thread,
  };
  // The task is sent as a message, which needs no report. So the EA, which is in no sandbox, reads nothing that derives
  // from the forge's text.
  const mail = { id: randomUUID(), from: CADRE, purpose: 'message', text: task, thread } as const;
  await Promise.all([
    record(connection, { step: 'repairing', repair: { ...repair, change: change.id } }),
    // A change that comes back is merged with its target before its turn.
    merge && changes.record({ kind: 'status', id: change.id, status: 'returned', feedback: task }),
    org.record({ kind: 'spawned', key: org.state.nextKey, spec: { ...spec, parent: parent.key }, mail }),
  ]);
}

/** Queues the answers of repairs whose work is pushed, and ends their agents. */
export async function endRepairs(connection: Connection, pull: Pushed, repairs: Repair[]): Promise<void> {
  const { org } = connection;
  for (const repair of repairs) {
    const { id, status, verified } = org.changes.get(repair.change);
    const agent = repairerOf(org, repair);
    const { outcome, answer = '' } = agent?.attempt ?? {};
    const hasAnswered = status === 'landed' || (status === 'empty' && (outcome === 'done' || outcome === 'blocked'));
    const clean = await cleanerFor(connection);
    const fate =
      status === 'landed'
        ? `The change is ${verified ? 'verified' : 'unverified'}, and is pushed in ${pull.head}.`
        : 'It has changed no file.';
    const replies = answersIn(answer, hasAnswered ? repair.asks.length : 0).flatMap((text, at): Reply | [] => {
      const { url, thread } = repair.asks[at] ?? {};
      const words = text && quoted(clean(text, ANSWER_LENGTH));
      return text === undefined
        ? []
        : {
            id: `${id}-${at + 1}`,
            url,
            thread,
            text: [words, `Cadre's agent has answered this. ${fate}`].filter(Boolean).join('\n\n'),
          };
    });
    const unanswered = hasAnswered || status === 'discarded' ? [] : repair.asks.flatMap(({ comments }) => comments);
    await Promise.all([
      record(connection, { step: 'repaired', change: id, replies, unanswered }),
      agent && isLive(agent) && org.kill(agent, undefined),
    ]);
  }
}
