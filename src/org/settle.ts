import { randomUUID } from 'node:crypto';
import { offer, type OfferOptions } from '../changes/offer';
import { allFlags, type Change } from '../changes/state';
import type { Verdict } from '../changes/verdict';
import { verdictText } from '../changes/wording';
import { StoreError } from '../store/journal';
import { messageOf } from '../system/errors';
import { isLive } from './hierarchy';
import type { Mail, Sender } from './mail';
import type { Member } from './member';
import type { Org } from './org';
import { displayOf } from './worktree-turn';

export const CADRE: Sender = { kind: 'cadre', name: 'Cadre' };

/** What a change's author has to act on. */
export function feedbackMail({ feedback = '' }: Change, from: Sender): Mail {
  return { id: randomUUID(), from, purpose: 'message', text: feedback };
}

/** The agent that works on a change now. */
export function authorOf(org: Org, { id }: Change): Member | undefined {
  const agent = org.agents.find((candidate) => candidate.change === id && isLive(candidate));
  return agent && org.member(agent);
}

export async function offerChange(
  org: Org,
  change: Change,
  terms: Pick<OfferOptions, 'signal' | 'mayReturn'>,
): Promise<Verdict> {
  const { changes } = org;
  const author = authorOf(org, change);
  const parent = change.parent === undefined ? undefined : await changes.workspaceOf(changes.get(change.parent));
  return offer(await changes.workspaceOf(change), { ...terms, parent, display: author && displayOf(author) });
}

/** Tells of a verdict in the author's chat. One that goes back comes as mail instead. */
export function announce(member: Member | undefined, change: Change, verdict: Verdict): void {
  if ((verdict.kind === 'empty' && change.kept === undefined) || change.status === 'returned') return;
  const isWell = ['landed', 'pending', 'empty'].includes(verdict.kind);
  const isFlagged = allFlags(change).length > 0;
  member?.chat.notice(isWell && !isFlagged ? 'info' : 'warning', verdictText(change, verdict));
}

export function mayReturn(org: Org, change: Change): boolean {
  return change.returns < org.services.settings.current.landing.maxRetries;
}

/** Offers the change of a worker that has finished. Its report waits for this, and carries the verdict. */
export async function settle(member: Member, change: Change, signal: AbortSignal): Promise<void> {
  const { org, agent } = member;
  const { key } = agent;
  try {
    const verdict = await offerChange(org, change, { signal, mayReturn: mayReturn(org, change) });
    announce(member, change, verdict);
    const mail = change.status === 'returned' ? { ...feedbackMail(change, CADRE), thread: agent.thread } : undefined;
    await member.record({ kind: 'settled', key, verdict: verdictText(change, verdict), mail });
    if (verdict.kind === 'blocked' && org.services.attended) org.landings.keepTrying(change, verdict, true);
  } catch (error) {
    if (error instanceof StoreError) throw error;
    const cause = signal.aborted ? 'The user stopped it.' : messageOf(error);
    if (!member.closed) member.chat.notice('warning', `Its change has not landed. ${cause}`);
    await member.record({ kind: 'settled', key, verdict: `Its change ${change.id} has not landed. ${cause}` });
  }
}
