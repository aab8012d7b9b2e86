import { z } from 'zod';
import type { Org } from '../agents/org';
import type { Fold, Ledger } from '../store/journal';
import type { Work } from '../teams/resumption';
import type { Runs } from '../teams/runs';

/** If nobody has taken the work up by then, it waits for a person like any that was interrupted. */
const VALID_MS = 120_000;

const handoverEvent = z.object({ kind: z.enum(['announced', 'stopped', 'taken']) });
type HandoverEvent = z.infer<typeof handoverEvent>;

/** How the last controller left, until the next has read it. */
interface HandoverState {
  left?: { at: number; resume: boolean };
}

const handoverFold: Fold<HandoverState, HandoverEvent> = {
  name: 'handover',
  event: handoverEvent,
  initial: () => ({}),
  apply: (state, { kind }, at) =>
    void (state.left = kind === 'taken' ? undefined : { at, resume: kind === 'announced' }),
};

/**
 * Hands work from one controller to the next. The first records that it is leaving, and the second resumes its work.
 */
export class Handover {
  private readonly ledger: Ledger<HandoverState, HandoverEvent>;

  constructor(
    private readonly org: Pick<Org, 'agents' | 'services'>,
    private readonly runs: Runs,
  ) {
    this.ledger = org.services.ledger(handoverFold);
  }

  /** Without `resume` a person has stopped the work, and a window that takes over must not start it again. */
  announce(resume: boolean): Promise<void> {
    return this.ledger.record({ kind: resume ? 'announced' : 'stopped' });
  }

  /**
   * The work that the last controller had under way. Call this before recovery, after which interrupted work looks like
   * work that was already waiting for a person.
   */
  async take(): Promise<Work | undefined> {
    const { left } = this.ledger.state;
    if (!left) return undefined;
    await this.ledger.record({ kind: 'taken' });
    if (Date.now() - left.at > VALID_MS) return undefined;
    if (!left.resume) return { agents: [], runs: [] };
    return {
      agents: this.org.agents.filter(({ hold }) => !hold).map(({ key }) => key),
      runs: this.runs.all.filter(({ endedAt }) => endedAt === undefined).map(({ id }) => id),
    };
  }
}
