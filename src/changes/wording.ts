import { oneLine } from '../system/excerpt';
import { currentReview } from './opinions/state';
import { bothSides, choiceText, reviewText } from './opinions/wording';
import { branchName } from './repository';
import { allFlags, branchOf, isForPull, type Change } from './state';
import type { Mendable, Verdict } from './verdict';

const NAMED = 5;

export function listed(names: string[]): string {
  const more = names.length - NAMED;
  return names.slice(0, NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** What the change for a task is called. */
export function titleOf(task: string): string {
  return oneLine(task.trim().split(/\n\s*\n/, 1)[0] ?? '', 72);
}

function targetOf({ parent, ref }: Change): string {
  return parent === undefined ? branchName(ref) : "its parent's worktree";
}

/** What a change was merged with. */
function mergedWith(change: Change, verdict: Mendable): string {
  const others = 'others' in verdict ? (verdict.others ?? []) : [];
  return targetOf(change) + (others.length > 0 ? ` and the goal's other work (${listed(others)})` : '');
}

/** Why it cannot land as it is. */
export function reasonFor(change: Change, verdict: Mendable | (Verdict & { kind: 'blocked' })): string {
  if (verdict.kind === 'blocked' || verdict.kind === 'unfit') return verdict.reason;
  if (verdict.kind === 'objected') return bothSides(verdict.review);
  if (verdict.kind === 'conflict')
    return `It conflicts with ${mergedWith(change, verdict)} in ${listed(verdict.files)}.`;
  if (verdict.hook) return `The repository's ${verdict.hook} hook refuses it. ${verdict.evidence}`;
  const excuse = verdict.baseFails ? ', which also fails without it' : '';
  return `It fails when merged with ${mergedWith(change, verdict)}${excuse}. ${verdict.evidence}`;
}

const ADVICE = {
  conflict:
    'Resolve every conflict so that the work of both sides is kept, and leave no conflict marker. For a binary or deleted file, say what stays with `git add` or `git rm`.',
  failed: 'Find the cause and fix it. Do not delete or skip tests to make them pass.',
  baseFails: 'Fix what your task covers. If the failure has nothing to do with it, change nothing and say so.',
  'pre-commit': 'Fix what the hook reports. Do not change the hook or its settings.',
  'commit-msg': 'Call the tool finish_task with a `commit_message` that the hook accepts. Your files need no change.',
  objected:
    'Address each point. Where you are sure that one is wrong, leave the code and say why: the reviewer reads your report.',
  unfit:
    'Remove what is named above. If it is in your commit message, call the tool finish_task with a new message. If your task really needs it, leave it and say why, and the user will decide.',
};

/** For the author, who is to put it right. */
export function feedbackFor(change: Change, verdict: Mendable): string {
  const advice =
    ADVICE[verdict.kind === 'failed' ? (verdict.hook ?? (verdict.baseFails ? 'baseFails' : 'failed')) : verdict.kind];
  const isLoser = verdict.kind === 'conflict' && verdict.lostRace;
  const end = isLoser ? 'End by saying how you resolved it.' : 'End by giving your whole report again.';
  const reason =
    verdict.kind === 'objected'
      ? `Its reviewer asks for changes.\n\n${reviewText(verdict.review)}`
      : reasonFor(change, verdict);
  return [
    `Your change has not landed. ${reason}`,
    `Your worktree has your work, merged with the latest ${mergedWith(change, verdict)}. ${advice} Do not commit. ${end}`,
  ].join('\n\n');
}

function opinionsOn(change: Change): string[] {
  const review = currentReview(change);
  const approval = review?.verdict === 'approved' ? [bothSides(review).replaceAll('\n', '\n  ')] : [];
  return [...(change.choice ? [choiceText(change.choice)] : []), ...approval];
}

/** For the author's parent, a run's result and the user. */
export function verdictText(change: Change, verdict: Verdict): string {
  const passed = change.oldTests ? 'passed `verify` with changed tests' : 'passed `verify`';
  const checked = (verified: boolean): string => (verified ? passed : 'is unverified (no `verify` is set)');
  const reason = 'reason' in verdict ? (verdict.reason ?? '') : '';
  const notes = [...allFlags(change), ...opinionsOn(change), ...(change.kept === undefined ? [] : [change.kept])]
    .filter((note) => !reason.includes(note))
    .map((note) => `\n- ${note}`)
    .join('');
  switch (verdict.kind) {
    case 'empty':
      return change.kept === undefined ? 'It changed no file.' : `It changed no file that git tracks. ${change.kept}`;
    case 'lost':
      return `Another attempt at its task was chosen. This attempt stays on the branch ${branchOf(change)}.`;
    case 'landed':
      return change.parent === undefined
        ? `Its change ${checked(verdict.verified)} and has landed on ${targetOf(change)} as ${verdict.commit.slice(0, 8)}.${notes}`
        : `Its change is merged into ${targetOf(change)}.${notes}`;
    case 'pending': {
      const { joined, verified } = verdict;
      const together =
        joined && verified && joined.others.length > 0 ? `, together with ${listed(joined.others)},` : '';
      const branch = joined ? `the goal's branch ${joined.branch}` : `the branch ${branchOf(change)}`;
      const state = !verified && !joined && reason !== '' ? 'is unverified' : checked(verified);
      const next = isForPull(change)
        ? "goes into the goal's pull request"
        : `waits for the user's review before it lands on ${targetOf(change)}`;
      return `Its change ${change.id} ${state}${together} and ${next}. It is on ${branch}, and not in the folder yet.${reason && ` ${reason}`}${notes}`;
    }
    default:
      return `Its change has not landed, and is kept on the branch ${branchOf(change)}. ${reasonFor(change, verdict)}${notes}`;
  }
}

export function reviewFeedback(
  { comments, status, feedback }: Change,
  text: string | undefined,
  prefix: string,
): string {
  const remarks = comments.map(({ path, side, startLine, endLine, quote, text: remark }) => {
    const lines = startLine === endLine ? `line ${startLine}` : `lines ${startLine}-${endLine}`;
    const file = path.startsWith(prefix) ? path.slice(prefix.length) : path;
    return `${file}, ${lines}${side === 'old' ? ' before your change' : ''}:\n${quote.replace(/^/gm, '> ')}\n${remark}`;
  });
  const review = [text?.trim(), ...remarks].filter(Boolean);
  return [
    ...(status === 'failed' && feedback !== undefined ? [feedback] : []),
    ...(review.length > 0
      ? [
          'I have reviewed your change, which is in your worktree. Address each comment, and then report again.',
          ...review,
        ]
      : []),
  ].join('\n\n');
}

/** For the user's own commits, which undoing a goal's landing does not revert. Empty if there are none. */
export function keptText(commits: string[]): string {
  const ids = listed(commits.map((commit) => commit.slice(0, 8)));
  return commits.length === 0 ? '' : `What you committed to the goal's branch yourself stays: ${ids}.`;
}
