import { z } from 'zod';
import { shortfallOf } from '../../agents/attempt';
import { attachmentSchema } from '../../agents/events';
import { goalOf } from '../../agents/goal-of';
import { agentWithKey, isEa, isLive, readerOf, seatOf, liveSubtree, threadAgentsOf } from '../../agents/hierarchy';
import type { AgentRecord } from '../../agents/state';
import { holderOf } from '../../agents/threads';
import { clearInput } from '../../agents/typed-input';
import { Refusal } from '../../operations/refusal';
import { agentName, operation, prose } from './context';

export const sendInput = operation({
  name: 'send_input',
  description:
    'Mail an agent. It reads the mail after its current turn. A worker of yours answers with a report, so end your turn instead of waiting.',
  for: 'anyone',
  needsHost: true,
  input: z.strictObject({
    name: agentName,
    text: prose,
    attachments: z.array(attachmentSchema).optional().describe('The absolute paths of files to attach.'),
  }),
  async run({ name, text, attachments }, { caller, org, scope, pulls, signal }) {
    const receiver = scope.findReader(name);
    if (receiver === scope.self && caller.kind === 'agent')
      throw new Refusal('You cannot mail yourself. schedule_event can remind you later.');
    if (scope.self && attachments && org.member(receiver).inTerminal)
      throw new Refusal('A terminal agent takes only text.');
    if (attachments) await org.member(receiver).images.admit(attachments);
    await clearInput(org, scope.self, receiver, text, signal);
    const to = scope.findLive(`#${receiver.key}`);
    const mail = (words: string): Promise<string> =>
      caller.kind === 'outsider'
        ? org.mailroom.sendFromOutside(scope.seat, to, words, attachments)
        : org.mailroom.send(scope.self, to, words, attachments);
    const id = await (caller.kind === 'person' ? pulls.issues.send(to, undefined, text, signal, mail) : mail(text));
    return { status: 'sent', id };
  },
});

export const withdrawMail = operation({
  name: 'withdraw_mail',
  description: 'Take back mail that waits for an agent.',
  for: 'people',
  input: z.strictObject({ name: agentName, id: z.string() }),
  async run({ name, id }, { org, scope }) {
    const agent = holderOf(org.state, scope.findLive(name), id);
    const waits = agent.mailbox.some(({ mail }) => mail.id === id);
    if (!waits || (org.member(agent).busy && agent.turn?.includes(id))) {
      throw new Refusal(`"${agent.name}" has already been given that mail.`);
    }
    await org.record({ kind: 'withdrawn', key: agent.key, id });
    return { status: 'withdrawn' };
  },
});

export const awaitAnswer = operation({
  name: 'await_answer',
  description:
    "Wait until an EA and all its workers are idle, and then return the EA's last answer. With `thread`, work on other threads is ignored.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({
    name: agentName.default('ea'),
    thread: z.string().optional(),
    only_thread: z.boolean().optional().describe('Also ignore work that belongs to no thread.'),
  }),
  async run({ name, thread, only_thread }, { org, scope, goals, signal }) {
    const { state } = org;
    const named = seatOf(state, scope.find(name));
    const eaState = org.eaStateOf(named);
    const top = thread === undefined ? agentWithKey(state, eaState.key) : named;
    const counts = (on: { thread?: string }): boolean =>
      thread === undefined || on.thread === thread || (on.thread === undefined && !only_thread);
    const agents = (): AgentRecord[] => [...liveSubtree(state, top), ...threadAgentsOf(state, top).filter(isLive)];
    const hasMail = (agent: AgentRecord): boolean => agent.mailbox.some(({ mail }) => counts(mail));
    const isAtWork = (agent: AgentRecord): boolean => {
      if (!hasMail(agent) && !counts(agent)) return false;
      const { hasTurnToTake, busy } = org.member(agent);
      return hasTurnToTake && (hasMail(agent) || busy || agent.run !== undefined);
    };
    while (!signal.aborted && agents().some(isAtWork)) await org.nextChange(signal);
    if (signal.aborted) throw new Error('Cadre was closed before the agents had finished.');
    await org.services.stored();

    const asked = thread === undefined ? (state.agents.get(eaState.lastAsked) ?? top) : readerOf(state, top, thread);
    const isListed = (agent: AgentRecord): boolean =>
      agent !== asked && counts(agent) && (thread === undefined || !isEa(agent));
    const outcome =
      thread === undefined
        ? asked.reply
        : state.answers.findLast((answer) => answer.agent === asked.key && answer.thread === thread && !answer.unasked)
            ?.whole;
    const blocker = agents().some(hasMail) ? org.services.blocker(asked.ea) : undefined;
    const goal = goalOf(org, asked);
    const budgetStop = goal && goals.progressOf(goal).budgetStop;
    const hold = thread === undefined || hasMail(asked) ? asked.hold : undefined;
    const unanswered = thread === undefined ? undefined : 'The question was taken back before it was answered.';
    const error = asked.killed
      ? `${isEa(asked) ? 'The EA was deleted' : `"${asked.name}" was killed`}.`
      : (blocker?.message ?? budgetStop ?? hold?.message ?? (outcome ? shortfallOf(outcome) : unanswered));
    return {
      success: error === undefined,
      output: outcome?.answer ?? '',
      ...(error !== undefined && { error }),
      /** How the turn of that answer ended. */
      ...(thread !== undefined && outcome && { end: outcome.end }),
      /** The ids of mail that the executive assistant still has to read. */
      undelivered: asked.mailbox.map(({ mail }) => mail.id),
      /** Workers that cannot go on by themselves. */
      held: agents().flatMap((agent) =>
        agent.hold && isListed(agent) ? { name: agent.name, problem: agent.hold.message } : [],
      ),
    };
  },
});
