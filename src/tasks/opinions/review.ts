import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { Org } from '../../agents/org';
import { blockedFor } from '../../changes/conditions';
import type { Review } from '../../changes/events';
import type { Git } from '../../changes/git';
import { currentReview, type Referee } from '../../changes/opinions/state';
import { bothSides } from '../../changes/opinions/wording';
import type { Verdict } from '../../changes/verdict';
import type { Evidence } from '../../changes/verifier';
import type { ChangeWorkspace } from '../../changes/workspace';
import { headAndTail } from '../../system/excerpt';
import { redact } from '../../system/redact';
import type { Task } from '../task';
import { readReview, type ReviewAnswer } from './answers';
import { briefOf, workOf } from './material';
import { reviewPrompt } from './prompts';
import { postponed, type Referees } from './referees';

const SUMMARY_LENGTH = 20_000;
const COMMENT_LENGTH = 2000;
const COMMENTS_KEPT = 100;

/** A change that has passed, and that waits for an opinion. */
export interface Case {
  task: Task;
  workspace: ChangeWorkspace;
  evidence: Evidence | undefined;
  signal: AbortSignal;
}

/** Has the change reviewed as it is now. Gives a verdict unless that approves it. */
export async function review(
  org: Org,
  referees: Referees,
  referee: Referee,
  { task, workspace, evidence, signal }: Case,
): Promise<Verdict | undefined> {
  const { change, shared } = workspace;
  const { git } = shared.repository;
  const { id, head, reviews, report = '' } = change;
  const known = currentReview(change);
  // An objection that its author has yet to see is not paid for twice.
  if (known?.verdict === 'objected') return verdictOf(known);

  await workspace.setStatus('verifying', { reason: `${referee.name} is reviewing it.`, verified: !!evidence });
  const work = await workOf(git, change, evidence);
  const sinceApproval = reviews.slice(reviews.findLastIndex(({ verdict }) => verdict === 'approved') + 1);
  const rounds = sinceApproval.filter(({ verdict }) => verdict === 'objected');
  const reading = await referees.ask({
    ...{ role: 'reviewer', referee, task, change, commit: head, signal, read: readReview },
    prompt: (isCommand) => reviewPrompt(briefOf(org, task, change), work, rounds, report, isCommand),
  });
  if ('obstacle' in reading) return postponed(`It has not been reviewed yet. ${reading.obstacle}`);

  const answer = 'value' in reading ? reading.value : undefined;
  const given: Review = {
    ...{ head, report, reviewer: referee.name },
    verdict: !answer ? 'none' : answer.verdict === 'approve' ? 'approved' : 'objected',
    summary: headAndTail(redact('flaw' in reading ? reading.flaw : reading.value.summary).trim(), SUMMARY_LENGTH),
    comments: await located(git, head, shared.repository.prefix, answer?.comments ?? []),
  };
  await shared.record({ kind: 'reviewed', id, review: given });
  return verdictOf(given);
}

function verdictOf(given: Review): Verdict | undefined {
  if (given.verdict === 'approved') return undefined;
  if (given.verdict === 'objected') return { kind: 'objected', review: given };
  const reason = bothSides(given).replace('\n', ' ');
  return blockedFor(reason, 'missing');
}

/** Ties each comment to the file as it was reviewed, by which its lines are found again after an edit. */
async function located(
  git: Git,
  head: string,
  prefix: string,
  comments: ReviewAnswer['comments'],
): Promise<Review['comments']> {
  const found: Review['comments'] = [];
  for (const { path: given, line, end_line: end, text } of comments.slice(0, COMMENTS_KEPT)) {
    const named = path.posix.normalize(given.replaceAll('\\', '/').replace(/\p{Cc}/gu, ''));
    let place = { path: named, blob: undefined as string | undefined };
    // It may have kept the "b/" of the diff, or have counted from its own folder.
    for (const file of new Set([named, named.replace(/^[ab]\//, ''), prefix + named])) {
      const [, blob] = /^(\w+) blob /.exec(await objectAt(git, `${head}:${file}`)) ?? [];
      if (blob !== undefined && place.blob === undefined) place = { path: file, blob };
    }
    const startLine = line ?? 1;
    const lines = { side: 'new', startLine, endLine: Math.max(startLine, end ?? 0), quote: '' } as const;
    found.push({ id: randomUUID(), ...place, ...lines, text: headAndTail(redact(text).trim(), COMMENT_LENGTH) });
  }
  return found;
}

async function objectAt(git: Git, name: string): Promise<string> {
  return (await git.run(['cat-file', '--batch-check'], { input: `${name}\n`, accept: [128] })).stdout.toString();
}
