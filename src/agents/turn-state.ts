import type { TurnRecord } from '../backends/turn-record';
import type { Envelope } from '../chat/mail';
import type { TurnOutcome } from './events';

/** What is known of an agent's turn while it lasts. */
export class TurnState {
  /** What it was denied, each with the reason. */
  readonly denials: string[] = [];
  /** It has said, thought or done something, so it has surely read the turn's mail. */
  hasResponded = false;
  /** It has called a tool or changed a file. */
  hasActed = false;
  /** The mail that was added while it lasted, and what settles when no more is on its way. */
  readonly steered: Envelope[] = [];
  /** Those of `steered` since its last tool call, which it may not have read. */
  unread: Envelope[] = [];
  steering: Promise<unknown> = Promise.resolve();
  declared: TurnOutcome['declared'];
  /** The size of its context when it got the prompt. Absent before that, and once it has counted its own tokens. */
  contextBefore: number | undefined;

  /** `record` collects all that it produces, for a team's result. */
  constructor(readonly record?: TurnRecord) {}

  /** The least that it has spent and not yet reported, now that this much of its context is in use. */
  unreportedTokens(used = 0): number {
    return Math.max(0, used - (this.contextBefore ?? used));
  }
}

/** Why a turn is stopped, where it is not simply a person's wish. */
export type StopCause = 'newer-mail' | 'budget' | 'timeout' | 'silence';

export function wasStoppedFor(signal: AbortSignal, cause: StopCause): boolean {
  return signal.reason instanceof Error && signal.reason.cause === cause;
}
