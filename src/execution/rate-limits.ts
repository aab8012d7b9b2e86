import type { Member } from '../agents/member';
import type { Hold } from '../agents/view';
import type { Fault } from '../backends/contract';
import { isOutage, limitIn } from '../backends/limits';
import { entryText } from '../chat/entry-text';
import { headAndTail } from '../system/excerpt';

const [SHORTEST_WAIT_MS, LONGEST_WAIT_MS] = [15_000, 900_000];
/** Clocks differ, and a request at the very moment would be refused again. */
const MARGIN_MS = 1000;

/** What a failed turn leaves its agent in. A rate limit or an outage is waited out, or handed to a fallback. */
export async function holdAfter(member: Member, fault: Fault): Promise<Hold> {
  const { org, session } = member;
  const now = org.services.clock.now();
  // A command's errors are those of the user's own program.
  const limit = fault.kind === 'failed' && !session.knownBackend?.runsCommand ? limitIn(fault.message, now) : undefined;
  if (!limit) return fault;
  const { resetsAt } = limit;
  const { message } = fault;
  const limited = { kind: 'limited', message, resetsAt, ...(isOutage(message) && { isOutage: true }) } as const;
  const fallback = await fallbackFor(member);
  if (fallback !== undefined) return { ...limited, retryAt: now, fallback };

  // With nobody there and no end in sight, a script had better hear of it.
  if (resetsAt === undefined && !org.services.attended) return fault;
  const since = (member.limitedSince ??= now);
  const backOff = Math.min(LONGEST_WAIT_MS, (now - since) / 2);
  const retryAt =
    resetsAt === undefined ? now + Math.max(SHORTEST_WAIT_MS, backOff) : Math.max(resetsAt, now + backOff) + MARGIN_MS;
  const { maxWaitMinutes } = org.services.settings.current.recovery;
  if (retryAt - since <= maxWaitMinutes * 60_000) return { ...limited, retryAt };
  return { ...fault, message: `${message} That is longer than Cadre waits (recovery.maxWaitMinutes).` };
}

/** Lets an agent go on if its wait is over. */
export function reviewLimit(member: Member): void {
  const { key, hold } = member.agent;
  const now = member.org.services.clock.now();
  if (hold?.kind !== 'limited' || !member.waitsOutLimit || member.busy || now < hold.retryAt) return;
  if (hold.fallback === undefined) member.note({ kind: 'released', key });
  else handOver(member, hold.fallback);
}

/** Goes on with another backend, in the same place, with the task, the mail and the notes. */
export function handOver(member: Member, backend: string): void {
  const { org, agent, session, chat } = member;
  const [from, to] = [session.knownBackend?.label ?? 'another agent', org.backends.find(backend)?.label ?? backend];
  const said = chat.transcript
    .page(50)
    .entries.flatMap(({ entry }) =>
      entry.kind === 'message' || entry.kind === 'tool' || entry.kind === 'plan'
        ? entryText({ ...entry, text: entry.kind === 'tool' ? '' : entry.text })
        : [],
    );
  const note = [
    `You take over from ${from}, which has hit a limit. What it has done is in your folder: check that before you go on.`,
    agent.status !== undefined && `Its status: ${agent.status}`,
    said.length > 0 && `The end of its chat:\n${headAndTail(said.join('\n'), 8000)}`,
  ];
  void session.end();
  member.context = member.mode = member.limitedSince = undefined;
  chat.notice('warning', `${to === from ? backend : to} takes over from ${from}.`);
  const overDefault = org.services.settings.current.agent.default;
  member.note({ kind: 'handed_over', key: agent.key, backend, overDefault, note: note.filter(Boolean).join('\n\n') });
}

/** The next of its fallbacks that can start. The list is gone through once, so two never hand work back and forth. */
async function fallbackFor({ org, agent, teamRole, isRemote }: Member): Promise<string | undefined> {
  const all = teamRole?.fallback ?? org.services.settings.current.recovery.fallback;
  const current = org.backends.backendOf(agent);
  const left = all.slice(agent.handedOver ? all.indexOf(current ?? '') + 1 : 0).filter((name) => name !== current);
  if (left.length === 0 || agent.command !== undefined) return undefined;
  const usable = isRemote
    ? (org.runners.view?.runners ?? []).flatMap(({ backends }) => backends)
    : (await org.backends.detect()).filter(({ available }) => available).map(({ name }) => name);
  return left.find((name) => usable.includes(name));
}
