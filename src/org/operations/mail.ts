import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import { attachmentSchema } from '../events';
import { findLiveAgent } from '../hierarchy';
import { shortfallOf } from '../reports';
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
    attachments: z.array(attachmentSchema).optional().describe('Files to point at, by absolute path.'),
  }),
  async run({ name, text, attachments }, { caller, org }) {
    const sender = org.agentOf(caller);
    const receiver = findLiveAgent(org.state, name);
    if (receiver === sender && caller.kind === 'agent') throw new Refusal('You cannot mail yourself.');
    return { status: 'sent', id: await org.send(sender, receiver, text, attachments) };
  },
});

export const withdrawMail = operation({
  name: 'withdraw_mail',
  description: 'Take back mail that waits for an agent.',
  for: 'people',
  input: z.strictObject({ name: agentName, id: z.string() }),
  async run({ name, id }, { org }) {
    const agent = findLiveAgent(org.state, name);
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
  description: "Wait until no agent has a turn to take, then give the executive assistant's last answer.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  async run(_input, { org, signal }) {
    while (!signal.aborted && org.agents.some((agent) => org.member(agent).hasTurnToTake)) await org.nextChange(signal);
    if (signal.aborted) throw new Refusal('Cadre was closed before the agents had finished.');
    await org.services.stored();
    const { outcome, hold } = org.ea;
    const unread = org.agents.some(({ mailbox }) => mailbox.length > 0);
    const error =
      (unread ? org.services.blocker()?.message : undefined) ?? hold?.message ?? (outcome && shortfallOf(outcome));
    return {
      success: error === undefined,
      output: outcome?.answer ?? '',
      ...(error !== undefined && { error }),
      /** The ids of mail that the executive assistant still has to read. */
      undelivered: org.ea.mailbox.map(({ mail }) => mail.id),
      /** Workers that cannot go on by themselves. */
      held: org.agents.flatMap(({ name, parent, hold }) =>
        hold && parent !== undefined ? { name, problem: hold.message } : [],
      ),
    };
  },
});
