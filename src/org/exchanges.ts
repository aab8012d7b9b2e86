export const EXCHANGE_LIMIT = 10;

/** Whether an operation, or a tool call with this title, does nothing but send mail. */
export function isMailing(name: string): boolean {
  return /send_input|schedule_event/.test(name);
}

/**
 * Notices agents that only mail each other, in a pair or in a ring. Each mail adds a link to a chain, which ends
 * wherever an agent does something else. An exchange is two links.
 */
export class Exchanges {
  private readonly chains = new Map<number, number>();

  /** Returns whether this mail completes the last allowed exchange. */
  count(sender: number, receiver: number): boolean {
    const length = (this.chains.get(sender) ?? 0) + 1;
    this.chains.set(receiver, length);
    return length >= 2 * EXCHANGE_LIMIT;
  }

  /** The agent did something other than mail, or a person stepped in. */
  reset(agent: number): void {
    this.chains.delete(agent);
  }
}
