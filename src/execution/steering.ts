import type { Member } from '../agents/member';
import { isAssignment, type Envelope } from '../chat/mail';
import { isSlashCommand, steeringPrompt } from './turn-prompt';

/**
 * Adds waiting mail to the turn under way, after any that its sender sent earlier. False if the agent cannot take it now,
 * and the mail then waits as before.
 */
export function steer(member: Member, id: string): Promise<boolean> {
  const { turn } = member;
  const steered = turn.steering.then(() => member.turn === turn && inject(member, id));
  turn.steering = Promise.allSettled([steered]);
  return steered;
}

async function inject(member: Member, id: string): Promise<boolean> {
  const { agent, session, turn } = member;
  const { conversation } = session;
  const waiting = agent.mailbox.filter(({ stage }) => stage === 'waiting');
  const at = waiting.findIndex(({ mail }) => mail.id === id);
  const sender = JSON.stringify(waiting[at]?.mail.from);
  const batch = waiting.slice(0, at + 1).filter(({ mail }) => JSON.stringify(mail.from) === sender);
  const needsOwnTurn = (envelope: Envelope): boolean =>
    isAssignment(envelope.mail) ||
    isSlashCommand(envelope) ||
    // Its answer would go to another asker.
    (agent.parent === undefined && envelope.mail.thread !== agent.thread);
  if (!conversation?.steer || member.phase !== 'running' || batch.length === 0 || batch.some(needsOwnTurn))
    return false;

  const content = await steeringPrompt(member, batch);
  if (!(await conversation.steer(content))) return false;
  member.chat.addMail(batch);
  turn.steered.push(...batch);
  turn.unread.push(...batch);
  await member.record({ kind: 'steered', key: agent.key, mail: batch.map(({ mail }) => mail.id) });
  return true;
}
