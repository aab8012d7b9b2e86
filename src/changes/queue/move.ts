import { setTimeout as sleep } from 'node:timers/promises';
import { advance } from '../advance';
import { obstacleTo, type Move } from '../checkout';
import { branchName } from '../repository';
import type { Shared } from '../shared';
import { Obstacle, type Verdict } from '../verdict';

/** The user's git holds the index for a moment at each command. */
const REFUSALS_BORNE = 8;
const PAUSE_MS = 150;

type Place = Pick<Shared, 'repository' | 'isUnsaved'>;

export async function tipOfBranch({ repository: { git } }: Place, ref: string): Promise<string> {
  const tip = await git.resolve(ref);
  if (tip !== undefined) return tip;
  const reason = `The branch ${branchName(ref)}, which it started from, no longer exists. Land it again to move it to the one that you are on.`;
  throw new Obstacle(reason, async () => (await git.resolve(ref)) === undefined);
}

/** The verdict on a move that would harm the user's work. */
export async function obstacleVerdict({ repository, isUnsaved }: Place, move: Move): Promise<Verdict | undefined> {
  const obstacle = (): Promise<string | undefined> => obstacleTo(repository, move, isUnsaved);
  const reason = await obstacle();
  return reason === undefined
    ? undefined
    : { kind: 'blocked', reason, lasts: async () => (await obstacle()) === reason };
}

/**
 * Moves a branch to a commit that has passed. `intend` stores the intent first. Gives nothing if the branch has left
 * `move.tip` meanwhile, so that the commit has to be built again.
 */
export async function moveBranch(
  place: Place,
  move: Move,
  { signal, verified, intend }: { signal: AbortSignal; verified: boolean; intend: () => Promise<unknown> },
): Promise<Verdict | undefined> {
  const hasMoved = async (): Promise<boolean> => (await place.repository.git.resolve(move.ref)) !== move.tip;
  for (let refusals = 1; !(await hasMoved()); refusals++) {
    const blocked = await obstacleVerdict(place, move);
    if (blocked) return (await hasMoved()) ? undefined : blocked;
    signal.throwIfAborted();
    await intend();
    const setback = await advance(place.repository, move);
    if (!setback) return { kind: 'landed', commit: move.commit, verified };
    if (await hasMoved()) break;
    if (setback.lasts) return { kind: 'blocked', reason: setback.reason, lasts: setback.lasts };
    if (refusals === REFUSALS_BORNE) {
      const until = Date.now() + 10_000;
      return { kind: 'blocked', reason: setback.reason, lasts: () => Promise.resolve(Date.now() < until) };
    }
    await sleep(PAUSE_MS * refusals);
  }
  return undefined;
}
