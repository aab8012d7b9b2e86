import { z } from 'zod';
import type { Choices } from '../../agents/choices';
import { optionValue } from '../../agents/events';
import { isEa } from '../../agents/hierarchy';
import type { Member } from '../../agents/member';
import { faultOf, type Choice } from '../../backends/contract';
import { openSession } from '../../execution/deliver';
import { Refusal } from '../../operations/refusal';
import { withTimeout } from '../../system/abort';
import { agentName, operation } from './context';

/** Agents list their commands a moment after a conversation has opened, if at all. */
const COMMANDS_MS = 1500;

/** What an agent offers. An EA that has not run yet is started to find out; a worker starts only for its work. */
async function choicesOf(member: Member, signal: AbortSignal): Promise<Choices> {
  const { agent, choices } = member;
  if (!choices.current) await whenOpened(member, signal);
  if (!choices.current && isEa(agent) && !member.busy) await startToAsk(member);
  if (!choices.current) throw new Refusal(`"${agent.name}" is not running. Send it a message first.`);
  return choices.current;
}

async function startToAsk(member: Member): Promise<void> {
  const { agent, org, session, choices } = member;
  const blocker = org.blockerFor(agent);
  if (blocker) throw new Refusal(blocker.message);
  let failure: string | undefined;
  await member.begin('starting', async (stopped) => {
    try {
      await openSession(member, stopped);
      const waited = withTimeout(stopped, COMMANDS_MS);
      while (session.conversation?.listsCommands && !choices.current?.commands && !waited.aborted)
        await org.nextChange(waited);
      // A conversation that has had no turn cannot be parked, and would stay for good.
      if (agent.conversation === undefined && agent.mailbox.length === 0 && !member.inTerminal) await session.end();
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
  description:
    "List an agent's modes, models, options and slash commands. An EA that has not run yet is started to ask it.",
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: agentName }),
  async run({ name }, { org, scope, signal }) {
    const member = org.member(scope.findReader(name));
    const { modes, models, model, options, commands = [] } = await choicesOf(member, signal);
    return { modes, mode: member.mode, models, model, options, commands };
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
    const member = org.member(scope.findReader(name));
    checkAmong('mode', mode, (await choicesOf(member, signal)).modes);
    await whenOpened(member, signal);
    await member.session.conversation?.setMode(mode);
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
    const member = org.member(scope.findReader(name));
    const choices = await choicesOf(member, signal);
    checkAmong('model', model, choices.models);
    await whenOpened(member, signal);
    await member.session.conversation?.setModel?.(model);
    member.choices.keep(member.session.conversation ?? { ...choices, model });
    await member.record({ kind: 'model', key: member.agent.key, model });
    return { status: 'updated' };
  },
});

export const setOption = operation({
  name: 'set_option',
  description:
    'Set one of the other options that an agent offers, such as its reasoning effort. Its conversation goes on.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: agentName, option: z.string(), value: optionValue }),
  async run({ name, option: id, value }, { org, scope, signal }) {
    const member = org.member(scope.findReader(name));
    const choices = await choicesOf(member, signal);
    checkAmong('option', id, choices.options);
    const among = choices.options.find((option) => option.id === id)?.choices;
    if (among) checkAmong(id, String(value), among);
    else if (typeof value !== 'boolean') throw new Refusal(`The option "${id}" is true or false.`);
    const typed = among ? String(value) : value;
    await whenOpened(member, signal);
    await member.session.conversation?.setOption?.(id, typed);
    const options = choices.options.map((option) => (option.id === id ? { ...option, value: typed } : option));
    member.choices.keep(member.session.conversation ?? { ...choices, options });
    await member.record({ kind: 'option', key: member.agent.key, id, value: typed });
    return { status: 'updated' };
  },
});

/** A conversation that is opening has been given the earlier choice already. */
async function whenOpened(member: Member, signal: AbortSignal): Promise<void> {
  while (member.phase === 'starting' && !signal.aborted) await member.org.nextChange(signal);
}
