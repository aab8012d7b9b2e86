export const EXCHANGE_LIMIT = 10;

/** Whether an operation, or a tool call with this title, does nothing but send mail. */
export function isMailing(name: string): boolean {
  return /send_input|schedule_event/.test(name);
}

/**
 * Notices agents that only mail each other, in a pair or in a ring. Each mail adds a link to a chain, which ends
 * wherever an agent does something else. An exchange is two links. All the mail of one turn is the same link, so a
 * burst is no chain.
 */
export class Exchanges {
  /** The length of the chain that led to each agent's latest turn. */
  private readonly chains = new Map<number, number>();
  /** The same for the mail that waits for its next turn. */
  private readonly waiting = new Map<number, number>();

  /** Returns whether this mail completes the last allowed exchange. */
  count(sender: number, receiver: number): boolean {
    const length = (this.chains.get(sender) ?? 0) + 1;
    this.waiting.set(receiver, length);
    return length >= 2 * EXCHANGE_LIMIT;
  }

  beginTurn(agent: number): void {
    const length = this.waiting.get(agent);
    if (length !== undefined) this.chains.set(agent, length);
    this.waiting.delete(agent);
  }

  /** The agent did something other than mail, or somebody from outside stepped in. */
  reset(agent: number): void {
    this.chains.delete(agent);
    this.waiting.delete(agent);
  }
}
