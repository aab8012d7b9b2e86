import type { Client } from '../../controller/client';
import type { Letter, Posted } from '../../ea/slack/state';
import { settlesWithin } from '../../system/abort';
import type { Clock } from '../../system/clock';
import { Deferred } from '../../system/deferred';
import { backoffMs, explain, isBadToken, type Failure, type Result, type SlackApi } from './api';
import { contentOf } from './blocks';

/** Time for a person to invite the bot to the channel. */
const PATIENCE_MS = 3_600_000;
const ATTEMPTS = 3;
/** With these, Slack says that the call may have had its effect all the same. */
const UNSURE = new Set(['internal_error', 'fatal_error', 'request_timeout', 'service_unavailable']);
/** Nothing that a person could do would fix these. */
const HOPELESS =
  /^(?:invalid_blocks|msg_|message_not_found|cant_update_message|edit_window_closed|no_text|cannot_reply)/;

interface Trouble {
  failures: number;
  notBefore: number;
  /** Slack may have it already. */
  inDoubt: boolean;
  problem?: string;
}

export interface CourierOwner {
  client: Client;
  clock: Clock;
  log: (message: string) => void;
  /** `problem` may have changed. */
  onChange: () => void;
}

/** Takes the outbox to Slack, one message at a time. */
export class Courier {
  private readonly troubles = new Map<string, Trouble>();
  private changed = new Deferred();
  /** A rate limit holds for every channel. */
  private notBefore = 0;

  /** `heads` may have been on their way when the last courier ended. */
  constructor(
    private readonly api: SlackApi,
    private readonly owner: CourierOwner,
    private heads: Letter[],
  ) {
    for (const { id } of heads) this.troubles.set(id, { failures: 0, notBefore: 0, inDoubt: true });
  }

  get problem(): string | undefined {
    return this.heads.map(({ id }) => this.troubles.get(id)?.problem).find(Boolean);
  }

  offer(heads: Letter[]): void {
    this.heads = heads;
    this.changed.resolve();
  }

  /** A message that is being sent when `signal` aborts is still finished. */
  async run(signal: AbortSignal): Promise<void> {
    const dueAt = ({ id }: Letter): number => Math.max(this.notBefore, this.troubles.get(id)?.notBefore ?? 0);
    const { clock } = this.owner;
    while (!signal.aborted) {
      this.changed = new Deferred();
      const due = this.heads.find((letter) => dueAt(letter) <= clock.now());
      const wait = Math.min(PATIENCE_MS, ...this.heads.map((letter) => dueAt(letter) - clock.now()));
      await (due ? this.deliver(due) : settlesWithin(this.changed.promise, wait, signal, clock));
      this.owner.onChange();
    }
  }

  private async deliver(letter: Letter): Promise<void> {
    const { id, channel } = letter;
    const trouble = this.troubles.get(id) ?? { failures: 0, notBefore: 0, inDoubt: false };
    this.troubles.set(id, trouble);
    const result = await this.send(letter, trouble);
    if (!result.ok && !this.isLost(letter, result, ++trouble.failures)) {
      trouble.notBefore = this.owner.clock.now() + backoffMs(trouble.failures, result);
      if (result.retryAfterMs !== undefined) this.notBefore = trouble.notBefore;
      else if (trouble.failures > 1) trouble.problem = problemWith(channel, result);
      return;
    }
    if (!result.ok) this.owner.log(`Slack refused a message for ${channel} (${result.error}), and it was given up.`);
    this.troubles.delete(id);
    await this.owner.client.call('mark_slack_sent', { id, posted: result.ok ? result.posted : undefined });
  }

  private async send(letter: Letter, trouble: Trouble): Promise<Result<{ posted: Posted }>> {
    if (letter.posted) return this.api.update(letter.posted, contentOf(letter));
    if (trouble.inDoubt) {
      const found = await this.api.find(letter, letter.id, letter.at);
      if (found.ok && found.posted) return { ok: true, posted: found.posted };
      // Where the history cannot be read at all, a repeat is better than a loss.
      if (!found.ok && isPassing(found)) return found;
    }
    const result = await this.api.post(letter, contentOf(letter));
    trouble.inDoubt = !result.ok && (!result.refused || UNSURE.has(result.error));
    return result;
  }

  private isLost({ at }: Letter, failure: Failure, failures: number): boolean {
    if (isPassing(failure) || isBadToken(failure) || failures < ATTEMPTS) return false;
    return HOPELESS.test(failure.error) || Date.now() - at > PATIENCE_MS;
  }
}

function isPassing({ refused, error }: Failure): boolean {
  return !refused || UNSURE.has(error) || /^rate_?limited$/.test(error);
}

function problemWith(channel: string, failure: Failure): string {
  if (!failure.refused || isBadToken(failure)) return explain(failure, 'bot');
  const advice = /^(?:not_in_channel|channel_not_found)$/.test(failure.error) ? ' Invite the app to that channel.' : '';
  return `A message for ${channel} is refused (${failure.error}).${advice}`;
}
