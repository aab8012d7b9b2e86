import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { countsAnew, type Tokens } from '../backends/contract';
import type { TurnJob, TurnOutcome } from '../remote/protocol';
import { afterAwake } from '../system/clock';
import { Disposables, type Disposable } from '../system/disposable';

const ROUND_MS = 1000;

/** Stops a turn at its budget, its timeout or a long silence. The controller may be closed, and would then not do that. */
export class TurnLimits implements Disposable {
  reached: TurnOutcome['limit'];
  private readonly stopping = new AbortController();
  readonly signal = this.stopping.signal;
  private readonly timers = new Disposables();
  private silentRounds = 0;
  private before: { contextUsed: number; costTotal: number; keepsCostTotal?: boolean } = {
    contextUsed: 0,
    costTotal: 0,
  };
  private used = { tokens: 0, growth: 0, costUsd: 0 };

  constructor(private readonly limits: TurnJob['limits']) {
    const { timeoutSeconds } = limits;
    if (timeoutSeconds !== undefined) this.timers.add(afterAwake(timeoutSeconds * 1000, () => this.stop('timeout')));
  }

  /** Call it just before the prompt. `before` is that of a conversation that was loaded again. */
  begin(before: TurnLimits['before'] | undefined, mayBeSilent: () => boolean): void {
    const { silentSeconds } = this.limits;
    this.before = before ?? this.before;
    const round = setInterval(() => {
      this.silentRounds = mayBeSilent() ? 0 : this.silentRounds + 1;
      if (silentSeconds > 0 && this.silentRounds * ROUND_MS > silentSeconds * 1000) this.stop('silence');
    }, ROUND_MS);
    this.timers.add({ dispose: () => clearInterval(round) });
  }

  onSignOfLife(): void {
    this.silentRounds = 0;
  }

  onTokens({ input, output }: Tokens): void {
    this.used.tokens += input + output;
  }

  onUpdate(update: SessionUpdate): void {
    const { used, before } = this;
    const { tokens = Infinity, costUsd = Infinity } = this.limits;
    this.onSignOfLife();
    if (update.sessionUpdate === 'usage_update') {
      used.growth = update.used - before.contextUsed;
      if (update.cost?.currency !== 'USD') return;
      if (countsAnew(before, before.costTotal, update.cost.amount)) before.costTotal = 0;
      used.costUsd = update.cost.amount - before.costTotal;
    }
    // A tool call means another request to the model. An agent that is writing its last answer may finish it.
    if (
      update.sessionUpdate === 'tool_call' &&
      ((used.tokens || used.growth) > tokens || used.costUsd > costUsd + 1e-9)
    )
      this.stop('budget');
  }

  dispose(): void {
    this.timers.dispose();
  }

  private stop(limit: TurnOutcome['limit']): void {
    this.reached ??= limit;
    this.stopping.abort();
  }
}
