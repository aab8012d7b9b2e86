import type { GoalResult } from '../../ea/goals/view';
import { oneLine } from '../../system/excerpt';
import { NothingToDo, type Views } from '../commands/command';
import { unlessCancelled } from '../progress';
import { count, isLanding } from '../wording';
import type { chooseGoal } from './choices';
import { isWithAuthor } from './details';
import { saveEdits } from './documents';
import { leftOut } from './summary';
import { openNews } from './tabs';

/**
 * Readies a goal to be landed or pushed, and refuses if it has changed since the user looked. `tree` is what they have
 * seen, if they have opened its review, and `doubts` what they should be asked about.
 */
export async function asReviewed(
  views: Views,
  { folder, subject, goal: chosen }: Awaited<ReturnType<typeof chooseGoal>>,
): Promise<{ goal: GoalResult; tree?: string; doubts: string[] }> {
  const { reading, details } = views;
  if (chosen.status === 'working' && chosen.changes.some(isWithAuthor))
    throw new NothingToDo('That goal is still at work. Try again once it is ready.');
  const hadEdits = await saveEdits(folder, subject);
  // An edit that was just saved has the goal at work before its change is in the queue.
  const isVerifying = chosen.changes.some(isLanding) || (chosen.status === 'working' && chosen.working.length === 0);
  const goal =
    hadEdits || isVerifying
      ? await unlessCancelled('Verifying the goal', folder.client.call('await_goal', { goal: chosen.id }))
      : chosen;
  const look = await details.recheck(folder, subject);
  if (reading.isNews(subject, look) && (await openNews(views, folder, subject)))
    throw new NothingToDo(
      'The goal has changed since you looked, so nothing was done. Look at this, and then try again.',
    );
  const isSeen = reading.lastLook(subject) !== undefined;
  const comments = goal.changes.flatMap((change) => change.comments).length;
  const doubts = [
    ...(isSeen ? [] : ['You have not opened its review.']),
    ...leftOut(goal).map(
      ({ agent, held, reason }) => `The change of ${agent} is left out. ${oneLine(held ?? reason ?? '', 200)}`,
    ),
    ...(comments > 0 ? [`${count(comments, 'comment')} of yours will not be sent.`] : []),
    ...goal.flags,
  ];
  return { goal, tree: isSeen ? look.tree : undefined, doubts };
}
