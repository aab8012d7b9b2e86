import type { Org } from '../../agents/org';
import { blockedFor } from '../../changes/conditions';
import { awaitsChoice, reviewerOf } from '../../changes/opinions/state';
import type { Change } from '../../changes/state';
import type { Verdict } from '../../changes/verdict';
import { headAndTail } from '../../system/excerpt';
import { redact } from '../../system/redact';
import type { RunAttempt } from '../assignment';
import { Contests } from './contests';
import { Referees } from './referees';
import { review, type Case } from './review';

const REPORT_LENGTH = 8000;
/** A program that goes on writing to the worktree would otherwise have it reviewed without end. */
const OPINIONS_IN_ONE_OFFER = 4;

/** Gives a verdict, or nothing if the change is to go through the queue again. */
export type Consult = (due: Case) => Promise<Verdict | undefined>;

/** Gets what a change lacks once it has passed: first the choice among the attempts at its task, and then a review. */
export class Opinions {
  readonly contests: Contests;
  private readonly referees: Referees;
  private readonly offered = new Set<{ change: Change }>();

  constructor(
    private readonly org: Org,
    attempt: RunAttempt,
  ) {
    this.referees = new Referees(org, attempt);
    this.contests = new Contests(org, this.referees, (change) =>
      [...this.offered].some((offer) => offer.change === change),
    );
  }

  /** Keeps what its author has said of a change, for the reviewer. */
  async noteReport(change: Change, report: string): Promise<void> {
    const { changes, services } = this.org;
    if (reviewerOf(change, services.settings.current.landing))
      await changes.record({ kind: 'reported', id: change.id, report: headAndTail(redact(report), REPORT_LENGTH) });
  }

  /** Runs one offer of a change. */
  async during<T>(change: Change, offer: (consult: Consult) => Promise<T>): Promise<T> {
    const entry = { change };
    let opinions = 0;
    this.offered.add(entry);
    try {
      return await offer(async (due) => {
        if (++opinions <= OPINIONS_IN_ONE_OFFER) return this.consult(due);
        const reason = 'Its files keep changing after they were reviewed. Stop what writes to its worktree.';
        return blockedFor(reason, 'missing');
      });
    } finally {
      this.offered.delete(entry);
      if (change.rival) this.org.changes.onChange.emit(change);
    }
  }

  private async consult(due: Case): Promise<Verdict | undefined> {
    const { change } = due.workspace;
    // Others may have joined the target while it waited, so the winner is verified again before it is reviewed.
    if (awaitsChoice(change)) return this.contests.compete(due);
    const reviewer = reviewerOf(change, this.org.services.settings.current.landing);
    return reviewer && review(this.org, this.referees, reviewer, due);
  }
}
