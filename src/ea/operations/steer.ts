import { z } from 'zod';
import { isEa, seatOf, subtree } from '../../agents/hierarchy';
import type { Member } from '../../agents/member';
import { STOPPED } from '../../agents/state';
import { holderOf } from '../../agents/threads';
import { steer } from '../../execution/steering';
import { Refusal } from '../../operations/refusal';
import { stopEverything } from '../stop-all';
import { agentName, operation, type EaContext } from './context';

function idle(member: Member): Member {
  if (member.busy) throw new Refusal(`"${member.agent.name}" is busy. Wait for it, or stop it first.`);
  return member;
}

function isWaiting({ agent }: Member, id: string): boolean {
  return agent.mailbox.some(({ mail, stage }) => mail.id === id && stage === 'waiting');
}

const waitingMail = z.strictObject({ name: agentName, id: z.string().describe('As send_input returned it.') });

/** The agent that has this mail, once it has started. A stop before that would take back the mail that it is starting for. */
async function startedHolder(
  { name, id }: z.output<typeof waitingMail>,
  { org, scope, signal }: EaContext,
): Promise<Member> {
  const member = org.member(holderOf(org.state, scope.findLive(name), id));
  while (member.phase === 'starting' && isWaiting(member, id) && !signal.aborted) await org.nextChange(signal);
  return member;
}

export const stopAgent = operation({
  name: 'stop_agent',
  description:
    "End an agent's turn or sign-in. Mail that is queued waits until a person resumes the agent or mails it.",
  for: 'people',
  input: z.strictObject({ name: agentName }),
  async run({ name }, { org, scope }) {
    const member = org.member(scope.findLive(name));
    const { agent, busy, phase } = member;
    // Until it has a slot, its queued mail is that of the turn itself. A team decides what follows for its members.
    const hasQueue = busy && phase !== 'queued' && agent.mailbox.some(({ stage }) => stage === 'waiting');
    const pauses = hasQueue && !agent.hold && !agent.isAssigned;
    await Promise.all([pauses && org.record({ kind: 'held', keys: [agent.key], hold: STOPPED }), member.stop()]);
    const hold = { kind: 'paused', message: 'You stopped it while it waited for a limit to end.' } as const;
    if (member.agent.hold?.kind === 'limited') await org.record({ kind: 'held', keys: [member.agent.key], hold });
    return { status: 'stopped' };
  },
});

export const deliverNow = operation({
  name: 'deliver_now',
  description:
    "Interrupt an agent's turn, so that it reads this waiting mail at once. If it has already read the mail, nothing happens.",
  for: 'people',
  input: waitingMail,
  async run({ name, id }, context) {
    const member = await startedHolder({ name, id }, context);
    if (member.phase !== 'running' || !isWaiting(member, id)) return { interrupted: false };
    if (member.agent.isAssigned) {
      throw new Refusal(`"${member.agent.name}" is on a task of its team, so it reads the mail after this turn.`);
    }
    await member.stop('newer-mail');
    return { interrupted: true };
  },
});

export const steerAgent = operation({
  name: 'steer_agent',
  description:
    "Add waiting mail to an agent's turn without stopping it. If the agent cannot take it now, it stays for the next turn.",
  for: 'people',
  input: waitingMail,
  async run({ name, id }, context) {
    const member = await startedHolder({ name, id }, context);
    return { steered: await steer(member, id), waits: isWaiting(member, id) };
  },
});

export const stopAll = operation({
  name: 'stop_all',
  description: "End every agent's turn. Nothing starts again until a person sends mail or resumes an agent.",
  for: 'people',
  input: z.strictObject({ name: agentName.optional().describe("Stop only this agent's EA and the workers under it.") }),
  async run({ name }, { org, scope, landings }) {
    await stopEverything(org, landings, name === undefined ? undefined : scope.find(name).ea);
    return { status: 'stopped' };
  },
});

export const resumeAgent = operation({
  name: 'resume_agent',
  description: 'Deliver the mail of an agent that failed, was paused or was interrupted.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: agentName }),
  async run({ name }, { org, scope }) {
    // "ea" means both the thread that was last active and the root, which has the schedules.
    for (const { key, hold } of new Set([scope.findLive(name), scope.findReader(name)])) {
      if (hold?.kind === 'missing') await org.services.environment(true);
      await org.record({ kind: 'released', key });
    }
    return { status: 'resumed' };
  },
});

export const signIn = operation({
  name: 'sign_in',
  description: 'Begin to sign an agent in, by one of the methods that it offered. Its mail is delivered on success.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: agentName, method: z.string() }),
  run({ name, method }, { org, scope }) {
    const member = idle(org.member(scope.findLive(name)));
    const { hold } = member.agent;
    if (hold?.kind !== 'sign-in') throw new Refusal(`"${member.agent.name}" has not asked to be signed in.`);
    const offered = hold.methods.map(({ id }) => id);
    if (!offered.includes(method))
      throw new Refusal(`It offers no method "${method}". It offers: ${offered.join(', ') || 'none'}.`);
    member.signIn(method);
    return { status: 'started' };
  },
});

export const setBackend = operation({
  name: 'set_backend',
  description:
    'Run the executive assistant, and the threads that begin later, on this backend. A different one begins a new conversation.',
  for: 'people',
  input: z.strictObject({ backend: z.string(), name: agentName.default('ea') }),
  async run({ backend, name }, { org, scope }) {
    const { label } = org.backends.named(backend);
    const named = scope.findReader(name);
    const member = org.member(isEa(named) ? named : org.eaOf(named));
    const { key, backend: before, conversation } = member.agent;
    if (backend !== before) {
      await idle(member).session.end();
      if (conversation !== undefined) member.chat.notice('info', `A new conversation begins, with ${label}.`);
    }
    await org.record({
      kind: 'backend_chosen',
      key,
      backend,
      overDefault: org.services.settings.current.agent.default,
    });
    return { status: 'updated', label };
  },
});

export const newConversation = operation({
  name: 'new_conversation',
  description: 'Make an agent forget its conversation. Its chat and its workers stay.',
  for: 'people',
  input: z.strictObject({ name: agentName }),
  async run({ name }, { org, scope }) {
    const { agent, chat, session } = idle(org.member(scope.findLive(name)));
    chat.notice('info', 'A new conversation begins.');
    await Promise.all([session.end(), org.record({ kind: 'conversation', key: agent.key })]);
    return { status: 'updated' };
  },
});

export const resetBudget = operation({
  name: 'reset_budget',
  description: 'Reset the spending that counts towards limits.maxTokenBudget and limits.maxCostBudget to 0.',
  for: 'people',
  input: z.strictObject({}),
  async run(_input, { org, scope }) {
    await org.record({ kind: 'budget_reset', key: scope.ea.key });
    return { status: 'reset' };
  },
});

export const dismissAgents = operation({
  name: 'dismiss_agents',
  description: 'Take killed workers out of the tree: all, or those at or under `name`. Their transcripts stay on disk.',
  for: 'people',
  input: z.strictObject({ name: agentName.optional() }),
  async run({ name }, { org, scope }) {
    const killed = (name === undefined ? org.agents : subtree(org.state, seatOf(org.state, scope.find(name)))).filter(
      (agent) => agent.killed,
    );
    await org.dismiss(killed);
    return { dismissed: killed.map((agent) => agent.name) };
  },
});
