import path from 'node:path';
import type { Changes } from '../changes/changes';
import type { Origin } from '../changes/events';
import type { Change } from '../changes/state';
import { titleOf } from '../changes/wording';
import { Refusal } from '../operations/refusal';
import { isInside } from '../system/paths';

interface Wish {
  /** Its `parent` is the change in whose worktree the task's giver works. */
  origin: Origin;
  /** Where it would work without a worktree. */
  cwd: string;
  /** Somebody asked for a worktree, so it must not go without one. */
  isRequired: boolean;
  /** The changes that it builds on. */
  after: Change[];
  /** Where it lands, if that is settled. */
  ref?: string;
  /** The change that an earlier attempt has begun. */
  earlier?: Change;
}

/** Where a task is worked on. */
export interface Place {
  workdir: string;
  change?: Change;
  /** What the user would not expect of that. */
  notes: string[];
}

export async function isolate(
  changes: Changes,
  { origin, cwd, isRequired, after, ref, earlier }: Wish,
  signal: AbortSignal,
): Promise<Place> {
  if (origin.rival && origin.parent !== undefined)
    throw new Refusal(
      'Several attempts cannot compete for an agent that has a worktree itself, since only its whole change is verified. Use one worker.',
    );
  const repository = await changes.repository();
  const above = origin.parent === undefined ? [] : [changes.rootOf({ id: origin.parent })];
  const root =
    typeof repository === 'string' ? undefined : [...above, repository.root].find((each) => isInside(each, cwd));
  if (root === undefined) {
    const lack = typeof repository === 'string' ? repository : `${cwd} is outside the repository`;
    if (isRequired) throw new Refusal(`"${origin.task ?? origin.agent}" cannot have a worktree: ${lack}.`);
    const note = `It has no worktree, since ${lack}. It changes ${cwd} itself, and nothing verifies that.`;
    return { workdir: cwd, notes: [note] };
  }
  const { change, notes } = earlier
    ? { change: earlier, notes: [] }
    : await changes.open({ ...origin, title: titleOf(origin.title) }, { ref, after, signal });
  return { workdir: path.join(changes.rootOf(change), path.relative(root, cwd)), change, notes };
}
