import { isEa, readerOf } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import { MAIN_THREAD, type GoalIssue } from '../../changes/goals/state';
import { issuesIn } from '../../forges/address';
import type { Forges } from '../../forges/forges';
import { Refusal } from '../../operations/refusal';
import { ISSUE_HEADING } from './prompts';

/** Makes an issue the goal of a request that names it. */
export class IssueRequests {
  constructor(
    private readonly org: Org,
    private readonly forges: Forges,
  ) {}

  /** The issue that a request is for, by its `number` or by an address in its text, and that request with the issue's words. */
  async read(
    text: string,
    signal: AbortSignal,
    number?: number,
  ): Promise<{ issue?: GoalIssue; text: string; warning?: string }> {
    if (number === undefined && (issuesIn(text).length === 0 || text.includes(ISSUE_HEADING))) return { text };
    try {
      const { readIssue } = await import('./issues');
      return (await readIssue(this.org, this.forges, { text, number }, signal)) ?? { text };
    } catch (error) {
      // An address in a message may not be meant as the goal, so the message is still sent.
      if (number !== undefined || !(error instanceof Refusal)) throw error;
      return { text, warning: `The issue at that address was not read. ${error.message}` };
    }
  }

  /**
   * Sends the user's words through `mail`. If they go to an EA and hold an issue's address, that issue becomes the
   * goal.
   */
  async send<T>(
    to: AgentRecord,
    thread: string | undefined,
    words: string,
    signal: AbortSignal,
    mail: (text: string) => Promise<T>,
  ): Promise<T> {
    const { org } = this;
    const { goals } = org.changes;
    if (!isEa(to)) return mail(words);
    const { issue, text, warning } = await this.read(words, signal);
    const sent = await mail(text);
    const goal = goals.latestOn(to.ea, thread ?? to.ownThread ?? MAIN_THREAD);
    if (goal && issue) await goals.record({ kind: 'issue_named', id: goal.id, issue });
    if (warning !== undefined) org.member(readerOf(org.state, to, thread)).chat.notice('warning', warning);
    return sent;
  }
}
