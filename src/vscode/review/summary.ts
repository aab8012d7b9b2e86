import { contestsIn, reviewsIn } from '../../changes/opinions/wording';
import { isClosed, isInQueue } from '../../changes/state';
import type { GoalResult } from '../../ea/goals/view';
import { count, goalLook } from '../wording';
import type { Look } from './details';

const OUTPUT_LINES = 12;
const NEXT_STEPS =
  '## Next\nTo change a file, type on its right-hand side and save. Then press Land Goal, the merge icon beside the tabs.';

/** The open changes of a goal that landing it would leave out. A landing waits for those that are being verified. */
export function leftOut({ changes }: GoalResult): GoalResult['changes'] {
  return changes.filter(
    (change) => !isClosed(change) && !isInQueue(change) && (!change.waits || change.held !== undefined),
  );
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0
    ? [`## ${title}\n${lines.map((line) => `- ${line.replaceAll('\n', '\n  ')}`).join('\n')}`]
    : [];
}

function evidenceOf({ evidence, verified, changes }: GoalResult, isAhead = false): string {
  if (changes.some(isInQueue)) return 'It is being verified.';
  if (!evidence) return verified && !isAhead ? 'It has passed `verify`.' : 'It is not verified as it is now.';
  const output = evidence.output.trim().split('\n').slice(-OUTPUT_LINES).filter(Boolean);
  const commands = evidence.commands.map((command) => `\`${command}\``).join(' and ');
  return [
    ...(isAhead && verified
      ? ["Some of this diff is not on the goal's branch, and is not verified yet. On the branch:"]
      : []),
    `${commands} passed in ${evidence.seconds.toFixed(1)} s.`,
    ...output.map((line) => `    ${line}`),
  ].join('\n');
}

/** The page that stands above a goal's files, in Markdown. */
export function summaryOf(goal: GoalResult, { files, apart, isAhead }: Look): string {
  const { title, target, commits, summary, problems, flags, edits } = goal;
  const state = [
    goalLook({ ...goal, verified: goal.verified && !isAhead }).label,
    count(files.length, 'file'),
    target && `for ${target}`,
  ].filter(Boolean);
  const notes = [
    ...problems,
    ...leftOut(goal).map(({ id }) => `${id} is shown here, but would not land with the goal as it is now.`),
    ...apart.map(
      (id) => `The latest work of ${id} conflicts with the rest, so it is only in that change's own review.`,
    ),
  ];

  const parts = [
    `# ${title}\n${state.join(' · ')}`,
    summary.trim(),
    ...section('Needs attention', notes),
    ...section('Flags', flags),
    ...section(
      'Review',
      reviewsIn(goal.changes, 'agent').map(({ text }) => text),
    ),
    ...contestsIn(goal.changes).flatMap(({ title: task, attempts, reasons }) =>
      section(`Attempts at "${task}"`, [
        ...attempts.map(({ backend, isChosen, text }) => `${backend}${isChosen ? ' (chosen)' : ''}: ${text}`),
        reasons,
      ]),
    ),
    `## Evidence\n${evidenceOf(goal, isAhead)}`,
    ...section(
      'Commits',
      commits.map(({ commit, subject }) => `${commit.slice(0, 8)} ${subject}`),
    ),
    ...section('Changed in your own folder, and not verified', edits),
    ...section('Pull request', goal.pull ? [goal.pullRequest ?? [], goal.pull.summary].flat() : []),
    goal.branch !== undefined && !goal.pull && NEXT_STEPS,
  ];
  return parts.filter(Boolean).join('\n\n');
}
