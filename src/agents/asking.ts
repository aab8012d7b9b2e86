import path from 'node:path';
import type { Change } from '../changes/state';
import type { Mail } from '../chat/mail';
import { CADRE } from '../chat/mail';
import type { PermissionQuestion } from '../permissions/action';
import { describeAnswers } from '../permissions/form';
import type { Ruling } from '../permissions/gate';
import type { Scene } from '../remote/protocol';
import { mailFrom } from './mailroom';
import type { Member } from './member';
import { rulingFor } from './policy';

/** Puts an agent's question to the gate, and enters in its chat what a person answered or a rule denied. */
export async function askGate(
  member: Member,
  question: PermissionQuestion,
  withdrawn: AbortSignal,
  scene?: Scene,
): Promise<Ruling> {
  const { agent, chat, org } = member;
  member.turn.hasActed = true;
  member.questions++;
  member.onChange();
  const ruling = await rulingFor(member, question, withdrawn, scene);
  member.questions--;
  member.onSignOfLife();
  member.onChange();
  if (ruling.by === 'withdrawn' || (ruling.allowed && ruling.by === 'rule')) return ruling;

  const title = question.title.replaceAll(member.workdir + path.sep, '');
  const decision = { kind: 'decision', at: Date.now(), title, allowed: ruling.allowed, by: ruling.by } as const;
  if (question.action.kind === 'question') {
    // An unanswered question does not count as a denial.
    const unanswered = ruling.allowed || ruling.by === 'person' ? '' : ruling.reason;
    const text = ruling.allowed ? describeAnswers(question.action.fields, ruling.answers ?? {}) : unanswered;
    chat.add({ ...decision, isQuestion: true, text });
    return ruling;
  }
  const text = ruling.allowed ? '' : ruling.reason;
  chat.add({ ...decision, text });
  if (!ruling.allowed) {
    member.turn.denials.push(`${title}: ${text}`);
    org.onDenied.emit({ agent, title, ruling });
  }
  if (ruling.personsWords && question.losesReason) await explain(member, `I denied "${title}": ${ruling.personsWords}`);
  return ruling;
}

/** Mails the reason for a denial, and interrupts the turn, in which the agent would go on without knowing it. */
async function explain(member: Member, text: string): Promise<void> {
  const { agent, org } = member;
  const mail = { ...mailFrom(undefined, 'message', text), thread: agent.thread, isAside: true };
  org.exchanges.reset(agent.key);
  const mailed = org.record({ kind: 'mailed', key: agent.key, mail });
  // The turn cannot end before this question does, so that is not awaited.
  if (member.phase === 'running' && !member.inTerminal) void member.stop('newer-mail');
  await mailed;
}

/** Decides on a host that its sandbox does not list. The question lasts as long as the turn that caused it. */
export async function askAboutHost(member: Member, change: Change, host: string): Promise<boolean> {
  const { agent, org, finished, refusedHosts } = member;
  const turn = new AbortController();
  if (finished) void finished.then(() => turn.abort());
  else turn.abort();
  try {
    const { confiner } = (await org.changes.workspaceOf(change)).shared;
    const ask = (question: PermissionQuestion): Promise<Ruling> =>
      askGate(member, { ...question, losesReason: true }, turn.signal);
    const ruling = await confiner.hostRuling(change, host, ask);
    if (ruling.allowed || refusedHosts.has(host) || ruling.personsWords || ruling.by === 'withdrawn')
      return ruling.allowed;
    refusedHosts.add(host);
    // The agent is told why, because its program sees only the proxy's 403.
    const text = `The sandbox refused your connection to ${host}. ${ruling.reason} Do without it if you can, and otherwise say so in your report.`;
    const mail: Mail = {
      ...mailFrom(undefined, 'message', text),
      from: CADRE,
      thread: agent.thread,
      isAside: true,
    };
    await member.record({ kind: 'mailed', key: agent.key, mail });
  } catch (error) {
    org.services.onError(error);
  }
  return false;
}
