import { z } from 'zod';
import type { Choice } from '../../backends/contract';
import { Refusal } from '../../operations/refusal';
import type { Member } from '../member';
import type { Offer } from '../offer';
import { faultOf, openLine } from '../turns';
import { agentName, operation } from './context';

/** Agents list their commands a moment after a conversation has opened, if at all. */
const COMMANDS_MS = 1500;

/** What an agent offers. An EA that has not run yet is started to find out; a worker starts only for its work. */
async function offerOf(member: Member, signal: AbortSignal): Promise<Offer> {
  const { agent, offer } = member;
  if (!offer.current) await whenOpened(member, signal);
  if (!offer.current && agent.parent === undefined && !member.busy) await startToAsk(member);
  if (!offer.current) throw new Refusal(`"${agent.name}" is not running. Send it a message first.`);
  return offer.current;
}

async function startToAsk(member: Member): Promise<void> {
  const { agent, org, line, offer } = member;
  const blocker = org.blockerFor(agent);
  if (blocker) throw new Refusal(blocker.message);
  let failure: string | undefined;
  await member.begin('starting', async (stopped) => {
    try {
      await openLine(member, stopped);
      const waited = AbortSignal.any([stopped, AbortSignal.timeout(COMMANDS_MS)]);
      while (line.conversation?.listsCommands && !offer.current?.commands && !waited.aborted)
        await org.nextChange(waited);
      // A conversation that has had no turn cannot be parked, and would stay for good.
      if (agent.conversation === undefined && agent.mailbox.length === 0 && !member.inTerminal) await line.hangUp();
    } catch (error) {
      failure = stopped.aborted ? 'It was stopped while it started.' : faultOf(error).message;
    }
  });
  if (failure !== undefined) throw new Refusal(failure);
}

function checkAmong(what: string, wanted: string, choices: readonly Choice[]): void {
  const ids = choices.map(({ id }) => id);
  if (!ids.includes(wanted)) throw new Refusal(`It has no ${what} "${wanted}". It has: ${ids.join(', ') || 'none'}.`);
}

export const listChoices = operation({
  name: 'list_choices',
  description: "List an agent's modes, models and slash commands. An EA that has not run yet is started to ask it.",
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: agentName }),
  async run({ name }, { org, scope, signal }) {
    const member = org.member(scope.findLive(name));
    const { modes, models, model, commands = [] } = await offerOf(member, signal);
    return { modes, mode: member.mode, models, model, commands };
  },
});

export const setMode = operation({
  name: 'set_mode',
  description:
    'Put an agent in another of its modes, such as "plan". A preset\'s modes that never ask are not offered.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: agentName, mode: z.string() }),
  async run({ name, mode }, { org, scope, signal }) {
    const member = org.member(scope.findLive(name));
    checkAmong('mode', mode, (await offerOf(member, signal)).modes);
    await whenOpened(member, signal);
    await member.line.conversation?.setMode(mode);
    member.mode = mode;
    await member.record({ kind: 'mode', key: member.agent.key, mode });
    return { status: 'updated' };
  },
});

export const setModel = operation({
  name: 'set_model',
  description: 'Put an agent on another of the models that it offers. Its conversation goes on.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: agentName, model: z.string() }),
  async run({ name, model }, { org, scope, signal }) {
    const member = org.member(scope.findLive(name));
    const offer = await offerOf(member, signal);
    checkAmong('model', model, offer.models);
    await whenOpened(member, signal);
    await member.line.conversation?.setModel?.(model);
    member.offer.keep(member.line.conversation ?? { ...offer, model });
    await member.record({ kind: 'model', key: member.agent.key, model });
    return { status: 'updated' };
  },
});

/** A conversation that is opening has been given the earlier choice already. */
async function whenOpened(member: Member, signal: AbortSignal): Promise<void> {
  while (member.phase === 'starting' && !signal.aborted) await member.org.nextChange(signal);
}
