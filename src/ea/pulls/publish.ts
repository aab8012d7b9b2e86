import { copiedSecrets, newSecretIn } from '../../changes/checks/secrets';
import { draftMessage } from '../../changes/commits/message';
import { bringUpToDate, landTogether } from '../../changes/goals/land';
import { obstacleIn } from '../../changes/pulls/branch';
import { fetchedRef } from '../../changes/pulls/range';
import { findRoute } from '../../changes/pulls/route';
import type { Pushed } from '../../changes/pulls/state';
import { ForgeError } from '../../forges/forge';
import { inertMessage } from '../../forges/text';
import { askUser } from '../goals/ask-user';
import { connect, record, type Connection, type Round } from './connection';
import { describe } from './description';
import { finishedRepairs, readyChanges, untoldLandings } from './due';
import { endRepairs, startMerge } from './repairs';
import { postReplies, tellOfFlags } from './replies';

const COMMITS_SHOWN = 20;

/** Pushes a goal's branch for the first time. Gives nothing if its changes have to be verified again first. */
export async function pushFirst(round: Round, withUsersCommits: boolean): Promise<Connection | undefined> {
  const { org, work, forges, goal, signal } = round;
  const { target, pull } = goal;
  if (!target || (await reword(round))) return undefined;
  const { git } = (await org.changes.shared()).repository;
  const found = await findRoute(git, target, org.services.settings.current.forge, (site, repository) =>
    forges.parentOf(site, repository, signal),
  );
  const connection = await connect(round, { ...found, branch: target.branch });
  const { route, branch, upstream, origin } = connection;
  const theirs = await origin.fetch(route.branch, fetchedRef(goal, 'head'));
  const first = pull?.first;
  if (
    first !== undefined &&
    theirs !== undefined &&
    (await git.resolve(`${first}^{commit}`)) &&
    (await git.isAncestor(first, theirs))
  ) {
    await record(round, { step: 'pushed', commit: first });
    return pull?.route ? connect(round, pull.route) : connection;
  }

  let base = route.base === 'HEAD' ? undefined : await upstream.fetch(route.base, fetchedRef(goal, 'base'));
  if (base === undefined) {
    route.base = (await upstream.defaultBranch()) ?? route.base;
    base = await upstream.fetch(route.base, fetchedRef(goal, 'base'));
  }
  if (base === undefined)
    throw new ForgeError(
      `${route.remote} has no branch ${route.base} to use as the pull request's base. Push that branch first.`,
    );
  // The user may have deleted the branch, or amended or added to it.
  if ((await git.resolve(branch.ref)) !== goal.stack?.commits.at(-1)?.commit) await work.settle(goal, signal);
  const commit = await git.resolve(branch.ref);
  if (commit === undefined || readyChanges(org, goal).length === 0) return undefined;
  if (theirs !== undefined && !(await git.isAncestor(theirs, commit)))
    throw new ForgeError(
      `${route.pushRemote} has a branch ${route.branch} already, with other commits. Delete or rename that.`,
    );
  await requireNoSecret(connection);
  await requireLeave(connection, commit, [base], withUsersCommits);
  await record(round, { step: 'routed', route, commit });
  await push(connection, commit, theirs);
  return connection;
}

/** Pushes all that the goal has ready, and posts the replies and flags that are due on the pull request. */
export async function publish(connection: Connection, pull: Pushed, withUsersCommits: boolean): Promise<void> {
  const { org, goal, shared, route, branch, upstream, origin, landings } = connection;
  await branch.adopt(pull.head);
  // While an agent merges, the branch stays where that merge began.
  for (const repair of pull.repairs) {
    const change = org.changes.get(repair.change);
    if (!repair.merge || change.status === 'discarded') continue;
    if (!finishedRepairs(org, pull).includes(repair)) return;
    if (!(await branch.takeMerge(change, repair.merge)) && change.status === 'pending')
      await landings.discard(change, undefined, `${route.branch} has moved meanwhile.`);
    await endRepairs(connection, pull, [repair]);
  }

  const theirs = (await origin.fetch(route.branch, fetchedRef(goal, 'head'))) ?? pull.head;
  // They may have merged the base in, which is no part of the goal's diff.
  if (theirs !== pull.head) await upstream.fetch(route.base, fetchedRef(goal, 'base'));
  const known = [theirs, pull.head, fetchedRef(goal, 'base')];
  await requireLeave(connection, await branch.tip(pull.head), known, withUsersCommits);
  const merge = await branch.takeIn(pull.head, theirs);
  if (merge) return startMerge(connection, pull, merge);
  if (await reword(connection)) return;
  await landReady(connection);
  const tip = await branch.tip(pull.head);
  if (tip !== pull.head) {
    await requireLeave(connection, tip, known, withUsersCommits);
    await push(connection, tip, theirs);
  }
  if (pull.number === undefined) await open(connection, pull);
  await tellOfFlags(connection);
  await endRepairs(connection, pull, finishedRepairs(org, pull));
  await postReplies(connection, pull);
  await shared.repository.git.text('update-ref', '-d', branch.mergeRef);
}

async function push(connection: Connection, commit: string, theirs: string | undefined): Promise<void> {
  const { branch, origin, route } = connection;
  const failure = await branch.failureOf(commit);
  if (failure !== undefined) throw new ForgeError(`${route.branch} fails \`verify\`, so it was not pushed. ${failure}`);
  const link = await origin.push(commit, route.branch, theirs);
  await record(connection, { step: 'pushed', commit, link: route.forge ? undefined : link });
}

/** Looks for an existing pull request first, since the answer to an earlier try may have been lost. */
async function open(connection: Connection, { since }: Pushed): Promise<void> {
  const { org, goal, route, forge } = connection;
  const commits = untoldLandings(org, goal).map(({ commit }) => commit);
  if (forge && route.forge) {
    const source = { repository: route.forge.source, branch: route.branch };
    const { number, url } =
      (await forge.findPull(source, since)) ??
      (await forge.openPull(source, { base: route.base, ...(await describe(connection)) }));
    await Promise.all([
      record(connection, { step: 'opened', number, url }),
      record(connection, { step: 'told', commits, replies: [] }),
    ]);
  }
}

async function landReady({ org, goal, branch: { waiting }, signal }: Connection): Promise<void> {
  if (readyChanges(org, goal).length === 0) return;
  const obstacle = await bringUpToDate(waiting, { signal });
  if (obstacle) throw obstacleIn(obstacle);
  // What no longer fits has gone back to its author.
  const ready = readyChanges(org, goal);
  if (ready.length === 0) return;
  const verdict = await landTogether(
    waiting,
    await Promise.all(ready.map((change) => org.changes.workspaceOf(change))),
    { signal },
  );
  if (verdict.kind !== 'landed') throw obstacleIn(verdict);
}

/**
 * A forge acts on mentions and issue numbers in commit messages too. Returns whether an agent's message had to change,
 * in which case its commit is made again.
 */
async function reword({ org, work, goal, signal }: Round): Promise<boolean> {
  const meant = goal.issues.map(({ number }) => number);
  const reworded = readyChanges(org, goal).flatMap((change) => {
    const isUsers =
      change.message === undefined ? change.commitMessage !== undefined && !change.byAgent : change.isUsersMessage;
    if (isUsers) return [];
    const written = draftMessage(change).replace(/\n\n(?:Cadre-\w+: .*\n)+$/, '');
    const message = inertMessage(written, meant);
    return message === written ? [] : { id: change.id, message, byUser: change.commitMessage !== undefined };
  });
  if (reworded.length === 0) return false;
  await Promise.all(reworded.map((each) => org.changes.record({ kind: 'described', ...each })));
  await work.offerMissing(goal, signal, ({ status }) => status === 'pending');
  return true;
}

/** A snapshot takes in every file that is not ignored, so the user cannot be expected to know what is in it. */
async function requireNoSecret({ goal, shared: { repository, services } }: Connection): Promise<void> {
  const { git } = repository;
  const { start, hasUncommitted } = goal.target ?? {};
  if (start === undefined || !hasUncommitted) return;
  const { stdout } = await git.run(['diff-tree', '-p', '--text', '--no-ext-diff', '--no-textconv', `${start}^`, start]);
  const secret = await newSecretIn(
    git,
    `${start}^`,
    stdout,
    await copiedSecrets(repository, services.settings.current.landing.copy),
  );
  if (secret !== undefined)
    throw new ForgeError(`Nothing was pushed. The goal began from your uncommitted work, which has ${secret}.`);
}

/** Asks the user before commits go out that the goal has not made. `known` are on the remote already. */
async function requireLeave(connection: Connection, tip: string, known: string[], isGiven: boolean): Promise<void> {
  const { org, goal, route, branch, signal } = connection;
  const commits = await branch.foreignCommits(tip, [...known, ...(goal.pull?.approved ?? [])]);
  if (commits.length === 0) return;
  const what = `${commits.length === 1 ? 'a commit' : `${commits.length} commits`} that the goal did not make`;
  const shown = [...commits.slice(0, COMMITS_SHOWN), ...(commits.length > COMMITS_SHOWN ? ['…'] : [])].join('\n');
  const question = {
    title: `to ${route.pushRemote} ${what}`,
    detail: shown,
    action: { kind: 'push', goal: goal.id },
  } as const;
  if (!isGiven && !(await askUser(org, goal, question, signal)).allowed) {
    signal.throwIfAborted();
    throw new ForgeError(
      `Nothing was pushed, since its branch has ${what}. "cadre pr ${goal.id} --with-my-commits" pushes that too.\n${shown}`,
    );
  }
  await record(connection, { step: 'approved', commit: tip });
}
