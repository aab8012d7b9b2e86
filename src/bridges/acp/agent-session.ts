import type { PlanEntry, StopReason } from '@agentclientprotocol/sdk';
import type { AgentView } from '../../agents/view';
import type { AcpSession } from '../../controller/acp-sessions';
import type { OutputOf } from '../../controller/catalogue';
import type { Client } from '../../controller/client';
import { unlessAborted } from '../../system/abort';
import { Disposables } from '../../system/disposable';
import { oneLine } from '../../system/excerpt';
import { planSender, textChunk, threadOf, type Channel, type Prompt } from './channel';
import { ChatUpdates } from './chat-updates';
import { attend } from './requests';

type AgentSession = Exclude<AcpSession, { kind: 'team' }>;

const PAGE = 2000;

/** A prompt to an EA, or to the session's own agent. It ends when nobody has work left on the session's thread. */
export async function promptAgent(channel: Channel, session: AgentSession, prompt: Prompt): Promise<StopReason> {
  const { cadre } = channel;
  const [name, thread] = [`#${await addresseeOf(cadre, session)}`, threadOf(session)];
  const { agent } = await cadre.call('open_thread', { name, thread });
  const sendPlan = planSender(channel);
  const plan = { own: new Array<PlanEntry>(), workers: new Map<number, PlanEntry>() };
  const showPlan = (): void => sendPlan([...plan.own, ...plan.workers.values()]);
  const updates = new ChatUpdates({ agent, thread }, channel.update, (steps) => {
    plan.own = steps;
    showPlan();
  });
  const showWorkers = (agents: Iterable<AgentView>): void => {
    for (const worker of agents) {
      const isAtWork = worker.thread === thread && worker.key !== agent && (worker.busy || worker.delegating);
      if (isAtWork || plan.workers.has(worker.key)) plan.workers.set(worker.key, stepOf(worker, isAtWork));
    }
    showPlan();
  };

  const watching = new Disposables();
  try {
    watching.add(cadre.subscribe('transcript', { agent }, (message) => updates.follow(message)));
    watching.add(
      attend(
        channel,
        (asker) => asker.thread === thread,
        ({ agents }) => showWorkers(agents.values()),
      ),
    );
    const { text, attachments, signal } = prompt;
    const { id } = await cadre.call('send_on_thread', { name, thread, text, attachments });
    const answered = cadre.call('await_answer', { name, thread, only_thread: true }, signal);
    const answer = await unlessAborted(answered, signal);
    if (!answer) {
      await cadre.call('stop_thread', { thread });
      return 'cancelled';
    }
    // A prompt that failed must not run by surprise with the next one.
    if (answer.undelivered.includes(id)) await cadre.call('withdraw_mail', { name, id });
    // The news of the last workers may still be on its way.
    if (answer.held.length === 0) for (const step of plan.workers.values()) step.status = 'completed';
    showPlan();
    for (const { name: worker, problem } of answer.held)
      channel.update(textChunk('agent_message_chunk', `\n\n⚠ "${worker}" has not finished. ${problem}`));
    return stopReasonOf(answer, id);
  } finally {
    watching.dispose();
  }
}

export async function replayAgent(channel: Channel, session: AgentSession): Promise<void> {
  const addressee = session.kind === 'ea' ? session.ea : session.agent;
  if (addressee === undefined) return;
  const thread = threadOf(session);
  const { agent } = await channel.cadre.call('open_thread', { name: `#${addressee}`, thread });
  // A session that was stored before threads had agents of their own begins in the EA's main chat.
  for (const key of new Set([addressee, agent])) await replayChat(channel, key, thread);
}

async function replayChat({ cadre, update }: Channel, agent: number, thread: string): Promise<void> {
  const pages = [await cadre.call('read_transcript', { name: `#${agent}`, limit: PAGE })];
  for (let before = pages[0]?.earlier; before !== undefined; before = pages[0]?.earlier)
    pages.unshift(await cadre.call('read_transcript', { name: `#${agent}`, limit: PAGE, before }));
  const updates = new ChatUpdates({ agent, thread }, update, (entries) => update({ sessionUpdate: 'plan', entries }));
  for (const { n, entry } of pages.flatMap(({ entries }) => entries)) updates.add(n, entry, 'replay');
}

async function addresseeOf(cadre: Client, session: AgentSession): Promise<number> {
  if (session.kind === 'ea') return session.ea;
  if (session.agent !== undefined) return session.agent;
  const { id, ea, backend } = session;
  const { key } = await cadre.call('add_chat_agent', { name: `acp-${id.slice(0, 8)}`, backend, parent: `#${ea}` });
  await cadre.call('save_acp_session', { session: { ...session, agent: key } });
  return key;
}

function stepOf({ name, task, hold }: AgentView, isAtWork: boolean): PlanEntry {
  const content = task === undefined ? name : `${name}: ${oneLine(task, 120)}`;
  return { content, priority: 'medium', status: isAtWork ? 'in_progress' : hold ? 'pending' : 'completed' };
}

function stopReasonOf({ end, error, undelivered }: OutputOf<'await_answer'>, mail: string): StopReason {
  const isCutShort =
    end !== undefined &&
    end !== 'end_turn' &&
    end !== 'fault' &&
    end !== 'budget' &&
    end !== 'silent' &&
    !undelivered.includes(mail);
  if (isCutShort) return end === 'stopped' ? 'cancelled' : end;
  if (error !== undefined) throw new Error(error);
  return 'end_turn';
}
