import { createHash } from 'node:crypto';
import type { Org } from '../../agents/org';
import type { Choice, Entry } from '../../changes/events';
import { hasLost, rivalsOf } from '../../changes/opinions/state';
import { holdOf, type Change } from '../../changes/state';
import type { Verdict } from '../../changes/verdict';
import { headAndTail, oneLine } from '../../system/excerpt';
import { redact } from '../../system/redact';
import { readChoice } from './answers';
import { briefOf, changedLines, workOf } from './material';
import { choicePrompt, type Work } from './prompts';
import { postponed, type Referees } from './referees';
import type { Case } from './review';
import { progressOf, workerOn } from './rivals';

const REASONS_LENGTH = 4000;

/** An attempt that has passed. */
interface Candidate {
  change: Change;
  work: Work;
  lines: number;
  /** What the judge knows it as. */
  label?: string;
}

/** Chooses one of several attempts at a task, once each of them has passed or has come to nothing. */
export class Contests {
  /** The attempts that have passed, and wait here for the others. */
  private readonly passed = new Map<Change, Case>();
  private readonly deciding = new Set<string | undefined>();

  constructor(
    private readonly org: Org,
    private readonly referees: Referees,
    private readonly isOffered: (change: Change) => boolean,
  ) {}

  /** Gives a verdict unless this attempt is chosen. Rejects on abort. */
  async compete(own: Case): Promise<Verdict | undefined> {
    const { org, passed, deciding } = this;
    const { workspace, task, evidence, signal } = own;
    const { change } = workspace;
    const contest = change.rival?.contest;
    const others = (): Change[] => rivalsOf(org.changes.state, change).filter((other) => !passed.has(other));
    const isRunning = (other: Change): boolean =>
      this.isOffered(other) || task.team?.isAtWorkOn(other) === true || progressOf(org, other) === 'running';

    await workspace.setStatus('verifying', { reason: 'It waits for the other attempts.', verified: !!evidence });
    passed.set(change, own);
    try {
      await this.releaseFinished(others());
      while (!change.choice) {
        signal.throwIfAborted();
        if (deciding.has(contest) || others().some(isRunning)) {
          await org.nextChange(signal);
          continue;
        }
        const behind = others().find((other) => progressOf(org, other) === 'suspended');
        if (behind) return postponed(`It waits for the attempt of "${behind.agent}", which has not finished.`);
        deciding.add(contest);
        try {
          const choice = await this.decide(own);
          if ('kind' in choice) return choice;
          // A person may have stopped the winner meanwhile, or set another attempt going again.
          if (passed.has(org.changes.get(choice.winner)) && !others().some(isRunning)) await this.record(choice);
        } finally {
          deciding.delete(contest);
        }
      }
      return hasLost(change) ? { kind: 'lost' } : undefined;
    } finally {
      passed.delete(change);
      org.changes.onChange.emit(change);
    }
  }

  /** The workers of the other attempts are due to be ended. */
  async record(choice: Choice): Promise<void> {
    const { org } = this;
    const recorded = org.changes.record({ kind: 'chosen', id: choice.winner, choice });
    const rivals = rivalsOf(org.changes.state, org.changes.get(choice.winner));
    await recorded;
    for (const change of rivals) {
      const worker = workerOn(org, change);
      org.changes.onChange.emit(change);
      if (worker) org.advance(worker.agent);
    }
  }

  /** Attempts that were interrupted one by one would otherwise wait for each other. These only have to be verified again. */
  private async releaseFinished(others: Change[]): Promise<void> {
    const { org } = this;
    const agents = others.flatMap((other) => workerOn(org, other)?.agent ?? []);
    const held = agents.filter(({ unsettled, hold }) => unsettled && hold?.kind === 'interrupted');
    await Promise.all(held.map(({ key }) => org.record({ kind: 'released', key })));
  }

  private async decide(own: Case): Promise<Choice | Verdict> {
    const { change, shared } = own.workspace;
    const { git } = shared.repository;
    const rivals = rivalsOf(shared.state, change);
    const candidates: Candidate[] = [];
    for (const [rival, { evidence }] of [...this.passed].filter(([each]) => rivals.includes(each))) {
      const work = await workOf(git, rival, evidence);
      candidates.push({ change: rival, work, lines: await changedLines(git, work) });
    }
    candidates.sort((a, b) => rivals.indexOf(a.change) - rivals.indexOf(b.change));
    const name = candidates.length > 1 ? change.rival?.judge : undefined;
    const judged = name === undefined ? undefined : await this.judge(name, own, candidates);
    if (judged && 'obstacle' in judged) return postponed(`The attempts have not been judged yet. ${judged.obstacle}`);
    const { winner, reasons } = judged && 'winner' in judged ? judged : smallestOf(candidates);
    const failure = judged && 'flaw' in judged ? `The judge, ${name}, gave no verdict. ${judged.flaw} ` : '';
    return {
      winner: winner.id,
      reasons: headAndTail(redact(failure + reasons), REASONS_LENGTH),
      entries: rivals.map((rival) =>
        entryOf(
          rival,
          candidates.find((each) => each.change === rival),
        ),
      ),
    };
  }

  private async judge(
    name: string,
    { task, workspace, signal }: Case,
    candidates: Candidate[],
  ): Promise<{ winner: Change; reasons: string } | { flaw: string } | { obstacle: string }> {
    const { change, shared } = workspace;
    const { git } = shared.repository;
    const shown = new Map<string, Work>();
    // The order in which the vendors were named would give them away.
    const digest = ({ work }: Candidate): string => createHash('sha256').update(work.diff).digest('hex');
    for (const candidate of candidates.toSorted((a, b) => digest(a).localeCompare(digest(b)))) {
      const { work } = candidate;
      const label = (candidate.label = String.fromCharCode(65 + shown.size));
      // So would the trailers of their own commits.
      const commit = await git.commit(`${work.commit}^{tree}`, [work.base], `Attempt ${label}`);
      shown.set(label, { ...work, commit });
      if (this.passed.has(candidate.change))
        await shared.record({
          kind: 'status',
          id: candidate.change.id,
          status: 'verifying',
          reason: `${name} is judging it.`,
        });
    }
    const brief = { ...briefOf(this.org, task, change), messages: [] };
    const reading = await this.referees.ask({
      ...{ role: 'judge', referee: { name, isInTeam: change.run !== undefined }, task, change, signal },
      commit: change.start,
      prompt: (isCommand) => choicePrompt(brief, shown, isCommand),
      read: (answer) => readChoice(answer, [...shown.keys()]),
    });
    if (!('value' in reading)) return reading;
    const { winner: label, reasons } = reading.value;
    const winner = candidates.find((candidate) => candidate.label === label)?.change ?? change;
    return { winner, reasons: `The judge, ${name}, chose ${label}${reasons ? `: ${reasons}` : '.'}` };
  }
}

/** Deleting a test makes for a small diff, so an attempt that is flagged for that comes after all that are not. */
function smallestOf(candidates: Candidate[]): { winner: Change; reasons: string } {
  const isSuspect = ({ change }: Candidate): number => Number((change.oldTests ?? holdOf(change)) !== undefined);
  const order = (a: Candidate, b: Candidate): number =>
    isSuspect(a) - isSuspect(b) || a.lines - b.lines || a.work.diff.length - b.work.diff.length;
  const best = candidates.reduce((one, other) => (order(other, one) < 0 ? other : one));
  const among = candidates.some((other) => other.lines < best.lines) ? ' without being held or altering the tests' : '';
  const reasons =
    candidates.length === 1
      ? 'It is the only one that passed.'
      : `It has the smallest diff of those that passed${among}.`;
  return { winner: best.change, reasons };
}

export function entryOf({ id, rival, status, reason }: Change, passed?: Pick<Candidate, 'lines' | 'label'>): Entry {
  const cause = status === 'empty' ? 'It changed no file.' : status === 'working' ? undefined : reason;
  const outcome = passed
    ? { lines: passed.lines, label: passed.label }
    : { shortfall: oneLine(cause?.split('\n', 1)[0] ?? 'It did not finish.', 200) };
  return { change: id, backend: rival?.backend ?? '', ...outcome };
}
