import type { Org } from '../../agents/org';
import type { Goal } from '../../changes/goals/state';
import { PullBranch } from '../../changes/pulls/branch';
import { Remote } from '../../changes/pulls/remote';
import { urlOf } from '../../changes/pulls/route';
import type { PullEvent, Route } from '../../changes/pulls/state';
import type { Shared } from '../../changes/shared';
import type { Forge } from '../../forges/forge';
import type { Forges } from '../../forges/forges';
import type { GoalWork } from '../goals/goal-work';
import type { Landings } from '../landings';

/** The context for one round of work on a goal's pull request. */
export interface Round {
  org: Org;
  work: GoalWork;
  landings: Pick<Landings, 'discard'>;
  forges: Forges;
  goal: Goal;
  signal: AbortSignal;
}

/** A round whose route is known, with the user signed in to its forge, if it has one. */
export interface Connection extends Round {
  shared: Shared;
  route: Route;
  branch: PullBranch;
  /** The remote that the pull request is for, and the one that is pushed to. */
  upstream: Remote;
  origin: Remote;
  forge?: Forge;
  /** The user's name there. */
  login?: string;
}

export async function connect(round: Round, route: Route): Promise<Connection> {
  const { org, forges, goal, signal } = round;
  const shared = await org.changes.shared();
  const git = shared.repository.git.through(org.services.processes);
  const place = route.forge;
  const signIn = place && (await forges.signIn(place.site));
  if (place && !signIn) throw forges.notSignedIn(place.site);
  const forge = place && (await forges.open(place.site, place.repository, signIn, signal));
  const remote = async (name: string, isForPush: boolean): Promise<Remote> =>
    new Remote(
      git,
      name,
      await urlOf(git, name, isForPush),
      signIn && { site: place.site, token: signIn.token },
      signal,
    );
  const [upstream, origin, login] = await Promise.all([
    remote(route.remote, false),
    remote(route.pushRemote, true),
    forge?.user(),
  ]);
  return {
    ...round,
    shared,
    route,
    branch: new PullBranch(goal, route, shared, signal),
    upstream,
    origin,
    forge,
    login,
  };
}

export function record({ org, goal }: Pick<Round, 'org' | 'goal'>, event: PullEvent): Promise<void> {
  return org.changes.goals.record({ kind: 'pull', id: goal.id, event });
}
