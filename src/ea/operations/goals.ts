import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { overrunOf } from '../../agents/goal-budget';
import { goalOf } from '../../agents/goal-of';
import { isEa } from '../../agents/hierarchy';
import { MAIN_THREAD, type Goal } from '../../changes/goals/state';
import { startOf } from '../../changes/goals/target';
import { isInReview } from '../../changes/pulls/state';
import { isClosed } from '../../changes/state';
import { landingRules } from '../../config/landing';
import { Refusal } from '../../operations/refusal';
import { estimateFor } from '../../tasks/opinions/estimate';
import { checkLineUp } from '../best-of';
import { landGoal } from '../goals/land-goal';
import { readyChanges } from '../pulls/due';
import { pullProblems } from '../pulls/view';
import { agentName, bestOf, findGoal, goalId, objectId, operation, prose, type EaContext } from './context';
import { modelId } from './spawn';

/** How many finished goals a list shows. */
const RECENT = 10;

/** Oldest first. Leaves out a goal that never got a request, or whose run was deleted. */
function goalsOf({ org, runs }: Pick<EaContext, 'org' | 'runs'>, ea: number): Goal[] {
  const isShown = ({ requests, run }: Goal): boolean => requests.length > 0 && (run === undefined || runs.has(run));
  return org.changes.goals.all.filter((goal) => goal.ea === ea && isShown(goal)).sort((a, b) => a.askedAt - b.askedAt);
}

export const openGoal = operation({
  name: 'open_goal',
  description:
    'Create a goal, or continue one. Returns the `text` of the request, which includes any issue, and the thread on which to send it with send_on_thread.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({
    text: prose.optional().describe('The request. A new goal is named after it.'),
    issue: z
      .int()
      .positive()
      .optional()
      .describe('The number of an issue on the forge, which the request is to resolve.'),
    name: agentName.default('ea'),
    continue: z
      .union([goalId, z.literal(true)])
      .optional()
      .describe('A goal to add to, or `true` for the newest.'),
    base: z
      .string()
      .min(1)
      .optional()
      .describe('A branch to start from and land on, or a tag or commit to start from.'),
    include_uncommitted: z
      .boolean()
      .optional()
      .describe('Start from your files as they are. Your own edits do not land.'),
    land: landingRules.shape.land.optional(),
    model: modelId.optional().describe("The model for the goal's workers that run on the EA's backend."),
    budget: z
      .number()
      .positive()
      .optional()
      .describe('The US dollars that the goal may spend from now on, in place of `limits.goalCost`.'),
    best_of: bestOf.optional().describe('The backends that each try every task that the EA hands out.'),
    judge: z.string().optional().describe('The backend that chooses among their attempts.'),
  }),
  async run(input, context) {
    const { name, continue: earlier, base, include_uncommitted: includeUncommitted, land, model, budget } = input;
    const { org, scope, pulls, signal } = context;
    if (input.text === undefined && input.issue === undefined) throw new Refusal('Give "text", "issue" or both.');
    const { changes } = org;
    const { goals } = changes;
    const { best_of: rivals, judge } = input;
    checkLineUp(org, rivals ?? [], judge);
    const hasStart = base !== undefined || includeUncommitted === true;
    const repository = await changes.repository();
    if (typeof repository === 'string' && (hasStart || (land ?? rivals) !== undefined))
      throw new Refusal(`A goal cannot have a branch here, because ${repository}.`);
    const start = typeof repository === 'string' ? undefined : await startOf(repository, { base, includeUncommitted });
    if (start?.start !== undefined && land === 'auto')
      throw new Refusal('Work that does not start from a branch of yours cannot land by itself. Leave "auto" out.');

    const own = scope.find(name).ea;
    const last = typeof earlier === 'string' ? findGoal(org, earlier) : earlier && goalsOf(context, own).at(-1);
    if (earlier && !last) throw new Refusal('There is no goal to continue.');
    const { text, issue } = await pulls.issues.read(input.text ?? '', signal, input.issue);
    if (last) await pulls.refresh(last);
    const ea = last?.ea ?? own;
    const { key } = org.eaStateOf({ ea });
    const isOpen = last !== undefined && !goals.isOver(last);
    if (isOpen && last.target && (hasStart || (land !== undefined && land !== last.land)))
      throw new Refusal(
        `The goal ${last.id} has begun, so you can no longer change where it starts and lands. Start a new goal.`,
      );
    // A goal that never had a conversation, or whose chat has moved on to another goal, gets a new one.
    const latest = last?.thread === undefined ? undefined : goals.latestOn(ea, last.thread);
    const thread = (latest === last ? last?.thread : undefined) ?? `ask:${randomUUID()}`;
    const goal = isOpen ? last : goals.open(issue?.title ?? text, { ea, thread });
    if (issue) await goals.record({ kind: 'issue_named', id: goal.id, issue });
    await goals.record({
      kind: 'configured',
      id: goal.id,
      options: { thread, land, model, budget, bestOf: rivals, judge },
    });
    if (start && (thread !== MAIN_THREAD || hasStart)) await changes.aim(goal, start.ref, start);
    if (isOpen && budget !== undefined) await context.goalWatch.budgets.goOn(goal);
    return { id: goal.id, thread, name: `#${key}`, text, estimate: rivals && estimateFor(org, rivals) };
  },
});

export const listGoals = operation({
  name: 'list_goals',
  description: `List the goals that are open, and the last ${RECENT}, newest first.`,
  for: 'people',
  readOnly: true,
  input: z.strictObject({ all: z.boolean().optional().describe('Also list the older goals that are finished.') }),
  async run({ all }, context) {
    const { org, scope, goals: work } = context;
    const busy = org.agents.filter((agent) => org.member(agent).hasTurnToTake).map((agent) => goalOf(org, agent)?.id);
    const open = new Set([...busy, ...org.changes.all.filter((change) => !isClosed(change)).map(({ goal }) => goal)]);
    const listed = goalsOf(context, scope.eaState.id)
      .reverse()
      .filter(({ id, pull }, at) => all === true || at < RECENT || open.has(id) || isInReview(pull));
    const goals = [];
    for (const goal of listed) goals.push(await work.viewOf(goal));
    return { goals };
  },
});

export const getGoal = operation({
  name: 'get_goal',
  description: 'Show a goal: its summary, commits, test evidence, flags, problems, time and cost.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ goal: goalId }),
  run: ({ goal }, { org, goals }) => goals.resultOf(findGoal(org, goal)),
});

export const getGoalOfChat = operation({
  name: 'get_goal_of_chat',
  description: "Show the latest goal of an EA's chat or of one of its threads, as get_goal does.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: agentName }),
  async run({ name }, { org, scope, goals }) {
    const agent = scope.find(name);
    const goal = isEa(agent) ? org.changes.goals.latestOn(agent.ea, agent.ownThread ?? MAIN_THREAD) : undefined;
    return { goal: goal && goal.requests.length > 0 ? await goals.resultOf(goal) : undefined };
  },
});

export const awaitGoal = operation({
  name: 'await_goal',
  description: 'Wait until a goal has finished or needs a person, and then return what get_goal does.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({
    goal: goalId,
    attending: z
      .boolean()
      .optional()
      .describe('If the goal asks for more budget, also wait for the answer and for the work that follows.'),
  }),
  async run(input, { org, goals, goalWatch, signal }) {
    const goal = findGoal(org, input.goal);
    await goalWatch.awaitRest(goal, signal, input.attending);
    await org.services.stored();
    return goals.resultOf(goal);
  },
});

export const land = operation({
  name: 'land_goal',
  description:
    "Bring a goal's branch up to date, verify it, and move your branch to it. A conflict goes to an agent, and after that repair nothing lands until you ask again.",
  for: 'people',
  needsHost: true,
  input: z.strictObject({
    goal: goalId,
    tip: objectId.optional().describe('The tip that get_goal gave. If the branch has moved since, nothing lands.'),
    tree: objectId
      .optional()
      .describe('The tree that get_goal_files gave. If the files have changed since, nothing lands.'),
  }),
  async run(input, context) {
    const goal = findGoal(context.org, input.goal);
    return { ...(await landGoal(context, goal, input)), goal: await context.goals.resultOf(goal) };
  },
});

export const discardGoal = operation({
  name: 'discard_goal',
  description:
    'Give up the changes of a goal that have not landed, and end their authors. The branch of each change stays, and so does a pull request, which is no longer followed.',
  for: 'people',
  input: z.strictObject({ goal: goalId }),
  async run(input, { org, goals, landings, cleaner, pulls }) {
    const goal = findGoal(org, input.goal);
    const open = org.changes.goals.changesOf(goal).filter((change) => !isClosed(change));
    if (open.length === 0 && !isInReview(goal.pull))
      throw new Refusal(`Nothing of the goal ${goal.id} is left to discard.`);
    await goals.attend(goal, async () => {
      if (isInReview(goal.pull)) return pulls.giveUp(goal);
      for (const change of open) await landings.discard(change);
    });
    await cleaner.sweep();
    return goals.resultOf(goal);
  },
});

export const resumeGoal = operation({
  name: 'resume_goal',
  description:
    'Go on with a goal that is stuck: its failed changes go back to their authors, its blocked ones are tried again, and its agents are resumed. A goal that is out of budget gets another budget instead.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({
    goal: goalId
      .optional()
      .describe('Default: the newest that is out of budget, or has a failed, blocked or stopped change.'),
  }),
  async run(input, context) {
    const { org, scope, goals, goalWatch, pulls } = context;
    const hasPullProblems = (goal: Goal): boolean =>
      !org.changes.goals.isOver(goal) &&
      pullProblems(goal, org.services.settings.current.landing.maxRetries).length > 0;
    const isOutOfBudget = (goal: Goal): boolean =>
      overrunOf(goal, org.services.settings) !== undefined && goals.progressOf(goal).view.isOutOfBudget;
    const isStuck = (goal: Goal): boolean =>
      isOutOfBudget(goal) ||
      hasPullProblems(goal) ||
      org.changes.goals.changesOf(goal).some(({ status }) => ['failed', 'blocked', 'stopped'].includes(status));
    const goal =
      input.goal === undefined ? goalsOf(context, scope.eaState.id).findLast(isStuck) : findGoal(org, input.goal);
    if (!goal) throw new Refusal('No goal has a failed or blocked change.');
    await (isOutOfBudget(goal) ? goalWatch.budgets.goOn(goal) : goals.resume(goal));
    const canPush = hasPullProblems(goal) && readyChanges(org, goal).length > 0;
    if (canPush || isInReview(goal.pull)) await pulls.request(goal);
    return { id: goal.id };
  },
});
