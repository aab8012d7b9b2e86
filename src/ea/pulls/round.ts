import { isInReview, isPushed, type Pushed } from '../../changes/pulls/state';
import { ForgeError } from '../../forges/forge';
import { connect, type Connection, type Round } from './connection';
import { end, look, nextRepair, stopRepairs, type Look } from './follow';
import { publish, pushFirst } from './publish';

export interface Terms {
  /** Whether there is work to push or post that may be tried now. */
  isDue: boolean;
  /** An earlier try has failed in a way that only the user can fix, so nothing is pushed or repaired. */
  isBarred: boolean;
  /** This process will run long enough to finish a repair. */
  mayRepair: boolean;
  /** The user has said that commits of their own may be pushed. */
  withUsersCommits: boolean;
}

/** Does all that a goal's pull request needs at this moment. The goal counts as being at work only while that changes something. */
export async function runRound(round: Round, terms: Terms): Promise<void> {
  const { work, goal } = round;
  const { isDue, isBarred, mayRepair, withUsersCommits } = terms;
  const first = !isPushed(goal.pull) && isDue ? await pushFirst(round, withUsersCommits) : undefined;
  const { pull } = goal;
  if (!isInReview(pull)) return;
  const connection = first ?? (await connect(round, pull.route).catch(keepTrying));
  const seen = await look(connection, pull).catch(keepTrying);
  if (await endIfOver(connection, pull, seen)) return;
  if (isBarred || work.hasOtherWork(goal)) return;

  const hasMoved =
    (await connection.branch.tip(pull.head)) !== pull.head || (seen !== undefined && seen.head !== pull.head);
  if (isDue || hasMoved) await work.busyWith(goal, () => publish(connection, pull, withUsersCommits));
  const repair = mayRepair && seen && !work.hasOtherWork(goal) ? nextRepair(connection, pull, seen) : undefined;
  if (repair) await work.busyWith(goal, repair);
}

/** Reading the pull request changes nothing, so it is tried again whatever made it fail. */
function keepTrying(error: unknown): never {
  const isFinal = error instanceof ForgeError && error.facts.retryAt === undefined;
  throw isFinal ? new ForgeError(error.message, { retryAt: 0, needsUser: true }) : error;
}

async function endIfOver(connection: Connection, pull: Pushed, seen: Look | undefined): Promise<boolean> {
  const { work, goal, route, branch, origin } = connection;
  const state = route.forge ? (seen?.state ?? 'open') : (await branch.isMergedHere(pull.head)) ? 'merged' : 'open';
  if (state === 'open') return false;
  await stopRepairs(connection, pull);
  // What the user has asked for is finished first, so that it is whole on its branch.
  if (work.hasOtherWork(goal)) return true;
  await work.busyWith(goal, async () => {
    if (seen && state === 'merged') await origin.tryDelete(route.branch, seen.head);
    await end(connection, pull, state, state === 'merged' ? (seen?.head ?? pull.head) : undefined);
  });
  return true;
}
