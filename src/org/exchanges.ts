export const EXCHANGE_LIMIT = 10;

/** Notices two agents that only mail each other. An exchange is a mail and its reply. */
export class Exchanges {
  private readonly pairs = new Map<string, { members: number[]; lastSender: number; turns: number }>();

  /** Returns whether this mail completes the pair's last allowed exchange. */
  count(sender: number, receiver: number): boolean {
    const members = [sender, receiver].sort((a, b) => a - b);
    const pair = this.pairs.get(members.join()) ?? { members, lastSender: receiver, turns: 0 };
    this.pairs.set(members.join(), pair);
    if (pair.lastSender !== sender) pair.turns++;
    pair.lastSender = sender;
    return pair.turns >= 2 * EXCHANGE_LIMIT;
  }

  /** The agent did something other than mail, or a person stepped in. */
  reset(agent: number): void {
    for (const [name, { members }] of this.pairs) if (members.includes(agent)) this.pairs.delete(name);
  }
}
