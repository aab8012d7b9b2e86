import { z } from 'zod';
import type { Org } from '../org/org';
import type { Fold, Ledger } from '../store/journal';
import type { Work } from '../team/resumption';
import type { Runs } from '../team/runs';

/** If nobody has taken the work up by then, it waits for a person like any that was interrupted. */
const VALID_MS = 120_000;

const handoverEvent = z.object({ kind: z.enum(['announced', 'taken']) });
type HandoverEvent = z.infer<typeof handoverEvent>;

const handoverFold: Fold<{ announcedAt?: number }, HandoverEvent> = {
  name: 'handover',
  event: handoverEvent,
  initial: () => ({}),
  apply: (state, { kind }, at) => void (state.announcedAt = kind === 'announced' ? at : undefined),
};

/** Stop and resume across two controllers: the one says that it is leaving, and the next goes on with its work. */
export class Handover {
  private readonly ledger: Ledger<{ announcedAt?: number }, HandoverEvent>;

  constructor(
    private readonly org: Org,
    private readonly runs: Runs,
  ) {
    this.ledger = org.services.ledger(handoverFold);
  }

  announce(): Promise<void> {
    return this.ledger.record({ kind: 'announced' });
  }

  /** What the last one had going. Ask before recovery, after which work that was cut off looks like work that was already waiting for a person. */
  async take(): Promise<Work | undefined> {
    const { announcedAt } = this.ledger.state;
    if (announcedAt === undefined) return undefined;
    await this.ledger.record({ kind: 'taken' });
    if (Date.now() - announcedAt > VALID_MS) return undefined;
    return {
      agents: this.org.agents.filter(({ hold }) => !hold).map(({ key }) => key),
      runs: this.runs.all.filter(({ endedAt }) => endedAt === undefined).map(({ id }) => id),
    };
  }
}
