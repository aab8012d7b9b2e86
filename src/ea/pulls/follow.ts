import { isDeepStrictEqual } from 'node:util';
import { isLive } from '../../agents/hierarchy';
import { merge } from '../../changes/merge';
import { PullBranch } from '../../changes/pulls/branch';
import { fetchedRef } from '../../changes/pulls/range';
import { mergeKey, type Ending, type Pushed, type Seen } from '../../changes/pulls/state';
import { branchOf, isClosed } from '../../changes/state';
import { isSameName, type CheckRun, type Comment, type Forge, type PullRequest } from '../../forges/forge';
import { replaceControls } from '../../system/controls';
import { oneLine } from '../../system/excerpt';
import { record, type Connection, type Round } from './connection';
import { isUnderWay, repairerOf } from './due';
import type { Topic, Weighed } from './prompts';
import { startMerge, startRepair } from './repairs';
import { isByCadre } from './replies';

const COMMENTS_KEPT = 10;
/** The most that one repair takes on. The rest wait for the next repair. */
const TOPICS_AT_ONCE = 20;

/** A pull request as the forge has it now. */
export interface Look extends PullRequest {
  checks: CheckRun[];
  comments: Weighed[];
  /** The tip of its base, if it conflicts with that. */
  conflictsWith?: string;
}

/** Says of each comment whether it may be acted on. `known` answers for those that were weighed before. */
export async function weigh(
  forge: Forge,
  login: string | undefined,
  comments: Comment[],
  known: (comment: Comment) => boolean | undefined = () => undefined,
): Promise<Weighed[]> {
  const writers = new Map<string, boolean>();
  const weighed: Weighed[] = [];
  for (const comment of comments) {
    const { author } = comment;
    let isTrusted = known(comment) ?? writers.get(author);
    if (isTrusted === undefined)
      writers.set(
        author,
        (isTrusted = login !== undefined && (isSameName(author, login) || (await forge.mayWrite(author)))),
      );
    weighed.push({ ...comment, isTrusted });
  }
  return weighed;
}

/** Reads the pull request, and records what people are shown of it. */
export async function look(connection: Connection, pull: Pushed): Promise<Look | undefined> {
  const { forge, login, goal, shared, upstream } = connection;
  const { git } = shared.repository;
  if (!forge || pull.number === undefined) return undefined;
  const found = await forge.pull(pull.number);
  if (found.state !== 'open') return { ...found, checks: [], comments: [] };
  const line = (text: string, limit: number): string => replaceControls(oneLine(text, limit));
  const checks = (await forge.checks(found.head)).map((check) => ({ ...check, name: line(check.name, 100) }));
  const discussion = await forge.discussion(found.number);
  const comments = await weigh(forge, login, discussion.comments, ({ id }) =>
    pull.quoted.has(id) ? false : pull.handled.has(id) || undefined,
  );
  const base =
    found.mayConflict && found.head === pull.head
      ? await upstream.fetch(found.base, fetchedRef(goal, 'base'))
      : undefined;
  const conflictsWith =
    base !== undefined && (await merge(git, pull.head, base)).conflicts.length > 0 ? base : undefined;

  const seen: Seen = {
    head: found.head,
    checks: checks.map(({ id, name, state, url }) => ({
      id,
      name,
      state,
      ...(url && /^https?:\/\/[!-~]+$/.test(url) && { url }),
    })),
    reviews: [...new Map(discussion.reviews.map((review) => [review.author, review])).values()],
    comments: comments
      .filter((comment) => !(comment.isTrusted && isByCadre(comment)))
      .slice(-COMMENTS_KEPT)
      .map(({ author, text, url, isTrusted }) => ({ author, text: line(text, 300), url, isQuoted: !isTrusted })),
    hasConflicts: conflictsWith !== undefined,
  };
  const quoted = comments.flatMap(({ id, isTrusted }) => (isTrusted || pull.quoted.has(id) ? [] : id));
  if (quoted.length > 0 || !isDeepStrictEqual(seen, pull.seen))
    await record(connection, { step: 'seen', seen, quoted });
  return { ...found, checks, comments, conflictsWith };
}

/** The comments that are yet to be answered, by thread. */
function topicsIn(comments: Weighed[], handled: Set<string>): Topic[] {
  const topics = new Map<string, Topic>();
  for (const comment of comments) {
    const key = comment.thread?.id ?? comment.id;
    const topic = topics.get(key) ?? { all: [], fresh: [] };
    topics.set(key, topic);
    topic.all.push(comment);
    const isFresh = comment.isTrusted && !comment.isSettled && !handled.has(comment.id);
    if (isFresh && !isByCadre(comment) && comment.text.trim() !== '') topic.fresh.push(comment);
  }
  return [...topics.values()].filter(({ fresh }) => fresh.length > 0);
}

/** What starts the repair that the pull request needs next, if it needs one. A conflict comes first, since it keeps checks from running. */
export function nextRepair(connection: Connection, pull: Pushed, seen: Look): (() => Promise<void>) | undefined {
  const { org } = connection;
  if (seen.head !== pull.head || pull.repairs.some((repair) => repair.merge ?? isUnderWay(org, repair)))
    return undefined;
  const conflict = seen.conflictsWith === undefined ? undefined : { ours: pull.head, theirs: seen.conflictsWith };
  if (conflict && !pull.handled.has(mergeKey(conflict))) return () => startMerge(connection, pull, conflict, seen.base);
  const { maxRetries } = org.services.settings.current.landing;
  const failed = seen.checks.filter(
    ({ id, name, state }) => state === 'failed' && !pull.handled.has(id) && (pull.tries.get(name) ?? 0) < maxRetries,
  );
  const topics = topicsIn(seen.comments, pull.handled).slice(0, TOPICS_AT_ONCE);
  return failed.length + topics.length > 0 ? () => startRepair(connection, failed, topics) : undefined;
}

/** Ends the agents that repair it, whose work is of no more use. */
export async function stopRepairs({ org }: Round, { repairs }: Pushed): Promise<void> {
  for (const agent of repairs.map((repair) => repairerOf(org, repair)))
    if (agent && isLive(agent)) await org.kill(agent, undefined);
}

/** Closes the goal. Work that the pull request never had stays on its branches. `merged` is the commit that was merged. */
export async function end(round: Round, pull: Pushed, ending: Ending, merged?: string): Promise<void> {
  const { org, landings, goal, signal } = round;
  const shared = await org.changes.shared();
  const branch = new PullBranch(goal, pull.route, shared, signal);
  const open = org.changes.goals.changesOf(goal).filter((change) => !isClosed(change));
  for (const { id } of open) {
    const author = org.authorOf({ id });
    if (author && author.agent.run === undefined)
      await org.kill(author.agent, org.state.agents.get(author.agent.parent ?? -1));
  }
  for (const change of open)
    if (!isClosed(change))
      await landings.discard(change, undefined, 'Its pull request was merged or closed before this change was pushed.');
  const tip = await shared.repository.git.resolve(branch.ref);
  const hasUnpushed = tip !== undefined && tip !== pull.head && tip !== merged;
  const left = [...(hasUnpushed ? [pull.route.branch] : []), ...open.filter(({ files }) => files > 0).map(branchOf)];
  await branch.release(merged === undefined ? [] : [merged, pull.head]);
  await record(round, { step: 'ended', ending, left });
}
