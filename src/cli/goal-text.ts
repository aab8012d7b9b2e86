import { tokensIn } from '../agents/goal-budget';
import { isClosed } from '../changes/state';
import { listed } from '../changes/wording';
import type { GoalResult, GoalView } from '../ea/goals/view';
import { spentText, STATUS_WORDS } from '../ea/goals/wording';
import { oneLine } from '../system/excerpt';
import { withCommas } from '../system/numbers';
import { duration } from './figures';
import { attemptLines, reviewLines } from './opinion-text';
import { table } from './output';

const OUTPUT_LINES = 8;
const DENIALS_SHOWN = 5;

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...lines.map((line) => line.replace(/^/gm, '  '))] : [];
}

/** A goal's result, ending with what to type next. */
export function goalText(goal: GoalResult, { withSummary = false } = {}): string {
  const { id, title, status, commits, branch, target = '', edits, denied } = goal;
  const commitLines = (isLanded: boolean): string[] =>
    commits.flatMap((each) => (each.isLanded === isLanded ? `${each.commit.slice(0, 8)} ${each.subject}` : []));
  const denials = denied.slice(0, DENIALS_SHOWN).map(({ agent, title: wish }) => `${agent}: ${wish}`);
  return [
    `Goal ${id} ${STATUS_WORDS[status]}: ${title}`,
    ...section('Summary', withSummary && goal.summary !== '' ? [goal.summary.trim()] : []),
    ...section(`Landed on ${target}`, commitLines(true)),
    ...section(branch === undefined ? `Not on ${target}` : `On ${branch}, for ${target}`, commitLines(false)),
    ...evidenceLines(goal),
    ...section('Attempts', attemptLines(goal.changes)),
    ...section('Review', reviewLines(goal.changes)),
    ...pullLines(goal),
    ...section('Unverified edits in your folder', edits.length > 0 ? [listed(edits)] : []),
    ...section('Flagged', goal.flags),
    ...section(
      'Denied',
      denied.length > denials.length ? [...denials, `and ${denied.length - denials.length} more`] : denials,
    ),
    ...section(
      'At work',
      goal.working.map(({ name }) => name),
    ),
    ...section('Needs you', goal.problems),
    `${[`Time: ${duration(goal.seconds)}`, usedText(goal)].filter(Boolean).join('. Used: ')}.`,
    ...section('Next', nextCommands(goal)),
  ].join('\n');
}

function pullLines({ pull, pullRequest }: GoalView): string[] {
  if (!pull) return [];
  const { number, summary, checks, comments } = pull;
  return [
    ...section(number === undefined ? 'Pushed' : `Pull request ${number}`, [
      ...(pullRequest === undefined ? [] : [pullRequest]),
      summary,
      ...checks.flatMap(({ name, state, url = '' }) => (state === 'passed' ? [] : `${state}: ${name} ${url}`.trim())),
    ]),
    ...section(
      'Comments',
      comments.map(({ author, text, isQuoted }) => `${author}${isQuoted ? ' (not acted on)' : ''}: "${text}"`),
    ),
  ];
}

function usedText(goal: GoalView): string | undefined {
  const spent = spentText(goal, 'partial, since some agents report no cost');
  const tokens = tokensIn(goal.spend);
  if (goal.spend.costUsd === undefined) return spent && `${spent}, cost unknown`;
  return [tokens > 0 && `${withCommas(tokens)} tokens`, spent].filter(Boolean).join(', ');
}

function evidenceLines({ commits, evidence, verified, changes, status, pull }: GoalResult): string[] {
  if (commits.length === 0) return [];
  if (!verified && pull) return ['Unverified: Cadre has run no tests on it as it is now.'];
  if (!verified && status === 'landed') return ['Unverified: no tests were run on it as it has landed.'];
  if (!verified) {
    const wasVerified = changes.some((change) => change.verified);
    return [
      `Unverified: ${wasVerified ? 'landing it verifies it again' : 'no tests were run. "cadre init" finds your test command'}.`,
    ];
  }
  if (!evidence) return ['Verified.'];
  const { commands, seconds, output } = evidence;
  const tests = changes.some(({ changedTests }) => changedTests) ? ', with changed tests' : '';
  const head = `Verified${tests}: ${commands.map((line) => `\`${oneLine(line, 100)}\``).join(' and ')} passed in ${duration(seconds)}`;
  const lines = output.split('\n').filter((line) => line.trim() !== '');
  return lines.length > 0 ? section(head, lines.slice(-OUTPUT_LINES)) : [`${head}.`];
}

function nextCommands(goal: GoalResult): string[] {
  const { id, status, branch, changes, commits, thread, problems, working, isOutOfBudget, pull } = goal;
  if (status === 'working' || status === 'landed' || status === 'discarded') return [];
  const open = changes.filter((change) => !isClosed(change));
  const single = open.filter(
    ({ held, isOnGoalBranch, status: now }) => held !== undefined || (now === 'pending' && !isOnGoalBranch),
  );
  const isStuck = open.some(({ status: now, held }) =>
    now === 'blocked' ? held === undefined : now === 'failed' || (now !== 'pending' && working.length === 0),
  );
  const hasSpare = open.some(({ choice }) =>
    choice?.entries.some(({ change, lines }) => change !== choice.winner && lines),
  );
  const rows = [
    commits.length > 0 && branch !== undefined && [`cadre diff ${id}`, 'to see it'],
    (isStuck || isOutOfBudget) && [
      `cadre resume ${id}`,
      isOutOfBudget
        ? 'to give it the same budget again, and go on'
        : 'to go on with what has failed, is blocked or is unfinished',
    ],
    ...single.map((change) => [`cadre land ${change.id}`, `to land this too, after "cadre diff ${change.id}"`]),
    hasSpare && ['cadre pick CHANGE', 'to take another attempt, after "cadre diff CHANGE"'],
    (thread !== undefined || open.length > 0) && [
      `cadre ask --continue ${id}${isOutOfBudget ? ' --budget USD' : ''} "…"`,
      'to ask for more',
    ],
    branch !== undefined && !pull && [`cadre land ${id}`, problems.length > 0 ? 'to land what is ready' : 'to land it'],
    pull?.state === 'open' &&
      pull.number !== undefined && ['cadre serve', 'to follow its checks and reviews, unless a window does'],
  ];
  const commands = rows.filter((row) => row !== false);
  return commands.length > 0 ? table(commands).split('\n') : [];
}

export function goalsText({ goals }: { goals: GoalView[] }): string {
  if (goals.length === 0) return 'No goals yet. Start one with: cadre ask "…"';
  const rows = goals.map((goal) => [
    goal.id,
    goal.status === 'ready' && !goal.verified ? 'ready, unverified' : goal.status,
    goal.branch ?? '',
    duration(goal.seconds),
    spentText(goal) ?? '',
    oneLine(goal.title, 50),
  ]);
  const [heading = '', ...lines] = table([['GOAL', 'STATUS', 'BRANCH', 'TIME', 'COST', 'TITLE'], ...rows]).split('\n');
  const notes = ({ working, problems, status, pull, pullRequest }: GoalView): string[] => [
    ...(pull ? [[pullRequest, pull.summary].filter(Boolean).join('  ')] : []),
    ...(working.length > 0 ? [`At work: ${workingText(working)}`] : []),
    ...(status === 'landed' || status === 'discarded' ? [] : problems),
  ];
  return [
    heading,
    ...goals.flatMap((goal, at) => [lines[at], ...notes(goal).map((note) => `    ${oneLine(note, 300)}`)]),
  ].join('\n');
}

export function workingText(working: GoalView['working']): string {
  return working.map(({ name, activity }) => (activity ? `${name} (${oneLine(activity, 40)})` : name)).join(', ');
}

/** What `ask --json` and `run --json` say of the goal. */
export function goalFields({
  changes,
  denied,
  spend,
  ...goal
}: GoalResult): Pick<GoalResult, 'changes' | 'denied'> & { goal: object; costUsd?: number } {
  return { goal, changes, denied, costUsd: spend.costUsd };
}
