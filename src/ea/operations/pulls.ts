import { z } from 'zod';
import { lookAtGoal } from '../../changes/goals/look';
import { Refusal } from '../../operations/refusal';
import { findGoal, goalId, objectId, operation } from './context';

export const createPullRequest = operation({
  name: 'create_pull_request',
  description:
    "Push a goal's verified branch and open its pull request, or try again after a failure. It returns at once, and await_goal gives the result.",
  for: 'people',
  needsHost: true,
  input: z.strictObject({
    goal: goalId,
    with_my_commits: z.boolean().optional().describe('Push commits that the goal did not make, without asking.'),
    tree: objectId
      .optional()
      .describe('The tree that get_goal_files gave. If the files have changed since, nothing is pushed.'),
  }),
  async run(input, { org, goals, pulls }) {
    const goal = findGoal(org, input.goal);
    await goals.attend(goal, async () => {
      const branch = input.tree === undefined ? undefined : await goals.branchOf(goal);
      if (branch && (await lookAtGoal(branch))?.tree !== input.tree)
        throw new Refusal('It has changed since you looked. Look at it, and then create the pull request.');
      await pulls.request(goal, input.with_my_commits);
    });
    return { id: goal.id };
  },
});
