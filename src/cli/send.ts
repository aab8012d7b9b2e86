import type { Client } from '../controller/client';
import { identityIn } from '../controller/identity';
import { followGoal } from './follow-goal';
import { print, printJson, tell } from './output';
import { reportInterrupted, EXIT, interruption, refuseAgents, withController, type Flags } from './session';

/** Mails an agent. With no other Cadre running, the work that follows runs here, so this waits for its result. */
export function send(name: string, text: string, flags: Flags & { steer?: boolean }): Promise<number> {
  if (flags.steer) refuseAgents('send --steer');
  const interrupted = interruption();
  return withController(flags, { command: 'send', isBrief: true, forAgents: true }, async (client, { controller }) => {
    const since = Date.now();
    const sent = await mail(client, name, text);
    if (flags.steer && (await client.call('steer_agent', { name, id: sent.id })).waits)
      tell(`"${name}" cannot be steered now, so it reads this in its next turn.`);
    const goals = controller ? (await client.call('list_goals', {})).goals : [];
    const goal = goals.find(({ status }) => status === 'working') ?? goals.find(({ at }) => at >= since);
    if (goal) return followGoal(client, goal.id, flags, { fields: sent });
    if (controller && typeof (await Promise.race([client.call('await_answer', {}), interrupted])) === 'string')
      return reportInterrupted(flags);
    if (flags.json) printJson(sent);
    else print(`Sent to "${name}".`);
    return EXIT.success;
  });
}

/** To a person who has last used `cadre ask`, "ea" is the EA in that conversation. */
async function mail(client: Client, name: string, text: string): Promise<{ status: string; id: string }> {
  const goals = name === 'ea' && !identityIn(process.env) ? (await client.call('list_goals', {})).goals : [];
  const thread = goals.find((goal) => goal.thread === '' || goal.thread?.startsWith('ask:'))?.thread;
  return thread ? client.call('send_on_thread', { name, thread, text }) : client.call('send_input', { name, text });
}
