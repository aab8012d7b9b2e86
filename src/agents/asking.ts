import path from 'node:path';
import type { Decision, PermissionQuestion } from '../permissions/action';
import { mailFrom } from './mailroom';
import type { Member } from './member';
import { rulingFor } from './policy';

/** Puts an agent's question to the gate, and enters in its chat what a person answered or a rule denied. */
export async function askGate(member: Member, question: PermissionQuestion, withdrawn: AbortSignal): Promise<Decision> {
  const { agent, chat, org } = member;
  member.turn.hasActed = true;
  member.questions++;
  member.onChange();
  const ruling = await rulingFor(member, question, withdrawn);
  member.questions--;
  member.onSignOfLife();
  member.onChange();
  if (ruling.by === 'withdrawn' || (ruling.allowed && ruling.by === 'rule')) return ruling;

  const title = question.title.replaceAll(member.workdir + path.sep, '');
  const text = ruling.allowed ? '' : ruling.reason;
  chat.add({ kind: 'decision', at: Date.now(), title, allowed: ruling.allowed, by: ruling.by, text });
  if (!ruling.allowed) {
    member.turn.denials.push(`${title}: ${text}`);
    org.onDenied.emit({ agent, title, ruling });
  }
  // ACP has no place for a reason in the answer.
  if (ruling.personsWords) {
    const reason = mailFrom(undefined, 'message', `I denied "${title}": ${ruling.personsWords}`);
    org.exchanges.reset(agent.key);
    await org.record({ kind: 'mailed', key: agent.key, mail: { ...reason, thread: agent.thread, isAside: true } });
  }
  return ruling;
}
