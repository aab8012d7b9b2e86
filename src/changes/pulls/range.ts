import type { Git } from '../git';
import type { Goal } from '../goals/state';
import { isInReview } from './state';

/** Where the remote's branches are fetched to, so that none of the user's refs moves. */
export function fetchedRef({ id }: Pick<Goal, 'id'>, side: 'base' | 'head'): string {
  return `refs/cadre/pulls/${id}/${side}`;
}

/** The two trees whose diff is a goal's open pull request, with what people have pushed to it. */
export async function pullRange(git: Git, goal: Goal): Promise<{ base: string; tree: string } | undefined> {
  const { pull } = goal;
  const base = isInReview(pull) ? await git.resolve(fetchedRef(goal, 'base')) : undefined;
  if (!isInReview(pull) || base === undefined) return undefined;
  const tip = (await git.resolve(`refs/heads/${pull.route.branch}`)) ?? pull.head;
  return { base: await git.treeOf(await git.text('merge-base', base, tip)), tree: await git.treeOf(tip) };
}
