import { z } from 'zod';
import { agentOperations } from '../controller/catalogue';
import { Refusal } from '../operations/refusal';
import type { Decision, PermissionQuestion } from '../permissions/action';
import { judge, strictest, type Place, type Policy } from '../permissions/verdict';
import { NOTIFICATIONS } from '../remote/protocol';
import { settlesWithin } from '../system/abort';
import { messageOf } from '../system/errors';
import { realPath } from '../system/paths';
import type { Channel } from './channel';

/** A closed controller reads a notification when it is back, and the agent goes on meanwhile. */
const NOTIFICATION_MS = 3000;
/** Whatever these start begins from the agent's files. */
const NEED_FILES = ['spawn_agent', 'run_team'];

/** Allows what the agent's policies allow, and puts all else to the controller's gate. `deny` has the runner's own rules. */
export async function decide(
  channel: Channel,
  question: PermissionQuestion,
  { policies, deny, ...where }: Omit<Place, 'resolve'> & { policies: Policy[] | undefined; deny: string[] },
  signal: AbortSignal,
): Promise<Decision> {
  const links: Record<string, string> = {};
  const place = { ...where, isConfined: question.isConfined };
  const resolve = (file: string): string => (links[file] = realPath(file));
  // Under the strictest policy too, so that the controller learns of every link that any policy would follow.
  const [, ...verdicts] = [
    { default: 'ask', allow: [], deny: [], grants: [] } satisfies Policy,
    ...(policies ?? []),
  ].map((policy) => judge({ ...policy, deny: [...policy.deny, ...deny] }, question.action, { ...place, resolve }));
  if (policies && strictest(verdicts).kind === 'allow') return { allowed: true };
  try {
    return (await channel.ask({ kind: 'permission', question, scene: { ...place, links, deny } }, signal)) as Decision;
  } catch (error) {
    return { allowed: false, reason: messageOf(error) };
  }
}

/** Calls one of Cadre's operations at the controller. */
export async function callOperation(
  channel: Channel,
  { name, input }: { name: string; input: unknown },
  sendFiles: () => Promise<void>,
  signal: AbortSignal,
): Promise<unknown> {
  if (NEED_FILES.includes(name)) await sendFiles();
  if (!NOTIFICATIONS.includes(name)) return channel.ask({ kind: 'call', name, input }, signal);
  const { error } = agentOperations.find((operation) => operation.name === name)?.input.safeParse(input) ?? {};
  if (error) throw new Refusal(`${name}: ${z.prettifyError(error)}`);
  const waiting = new AbortController();
  const answer = channel.ask({ kind: 'call', name, input }, waiting.signal);
  const isAnswered = await settlesWithin(answer, NOTIFICATION_MS, signal);
  waiting.abort();
  return isAnswered ? answer : { status: 'noted' };
}
