import { headAndTail } from '../system/excerpt';
import { callsOf, textOf, type Message } from './message';
import { ModelError } from './models/model';

/** Sizes are in characters. An image counts as this many. */
const IMAGE_SIZE = 5000;
/** No request is cut below this, since the work is meaningless without it. */
const LEAST_REQUEST = 4000;
const LEAST_TRANSCRIPT = 1000;

export const SUMMARY_INSTRUCTIONS = `Summarise this part of a conversation between a user and a coding agent, for that agent, which will see nothing else of it. \
Give what the user asked for and ruled out, what was done and found, the files, commands and names that matter, and what remains. Be brief and exact.`;

export function sizeOf(messages: readonly Message[]): number {
  return messages.reduce(
    (sum, message) =>
      sum + plain(message).length + (message.role === 'assistant' ? 0 : (message.images?.length ?? 0) * IMAGE_SIZE),
    0,
  );
}

/**
 * A history of about `budget` characters: the first and the latest request, a summary, and the newest steps that fit.
 * If the model finds even the text to summarise too long, it gets less, and at last an excerpt stands in.
 */
export async function compact(
  messages: readonly Message[],
  budget: number,
  summarise: (transcript: string) => Promise<string>,
): Promise<Message[]> {
  const tailStart = startOfTail(messages, budget / 3);
  const older = messages.slice(0, tailStart);
  const requests = messages.filter((message) => message.role === 'user' && !message.note);
  const kept = older.filter((message) => message === requests[0] || message === requests.at(-1));
  const dropped = older.filter((message) => !kept.includes(message));

  const room = Math.max(LEAST_REQUEST, budget / 2 / Math.max(1, kept.length));
  const [task, latest] = kept.map((message) => shortened(message, room));
  const summary = dropped.length > 0 ? await summaryOf(older, budget, summarise) : undefined;
  const note: Message | undefined =
    summary === undefined
      ? undefined
      : { role: 'user', note: true, text: `[From Cadre] Earlier messages were removed. In short:\n${summary}` };
  return [task, note, latest, ...messages.slice(tailStart)].filter((message) => message !== undefined);
}

/** Never at a tool result, which would lose its call. */
function startOfTail(messages: readonly Message[], budget: number): number {
  let start = messages.length;
  let size = 0;
  for (const [index, message] of [...messages.entries()].reverse()) {
    size += sizeOf([message]);
    if (size > budget) break;
    if (message.role !== 'tool') start = index;
  }
  return start;
}

async function summaryOf(
  messages: readonly Message[],
  budget: number,
  summarise: (transcript: string) => Promise<string>,
): Promise<string> {
  const limit = Math.max(LEAST_TRANSCRIPT, budget / 3);
  for (let room = budget * 1.5, tries = 0; room >= LEAST_TRANSCRIPT && tries < 3; room /= 3, tries++) {
    try {
      const summary = (await summarise(transcript(messages, room))).trim();
      if (summary !== '') return headAndTail(summary, limit);
    } catch (error) {
      if (!(error instanceof ModelError) || error.problem.kind !== 'overflow') throw error;
    }
  }
  return transcript(messages, limit);
}

/** Tool output is cut first, so that one long result does not push out everything that was said. */
function transcript(messages: readonly Message[], limit: number): string {
  const share = sizeOf(messages) > limit ? Math.max(400, limit / messages.length) : Infinity;
  const lines = messages.map(
    (message) => `${message.role}: ${headAndTail(plain(message), message.role === 'user' ? limit / 3 : share)}`,
  );
  return headAndTail(lines.join('\n\n'), limit);
}

function plain(message: Message): string {
  if (message.role !== 'assistant') return message.text;
  const calls = callsOf(message.parts).map((call) => `${call.name}(${JSON.stringify(call.arguments)})`);
  return message.raw ?? [textOf(message.parts), ...calls].join('\n');
}

function shortened(message: Message, limit: number): Message {
  if (message.role !== 'user' || sizeOf([message]) <= limit) return message;
  const text = headAndTail(message.text, limit);
  return { role: 'user', text: message.images?.length ? `${text}\n[Its images were left out.]` : text };
}
