import { z } from 'zod';

/** What a provider wants back with a part, such as the signature of a thought. */
const providerOptions = z.record(z.string(), z.record(z.string(), z.json().optional())).optional();
const image = z.object({ mimeType: z.string(), data: z.string() });

const toolCall = z.object({
  type: z.literal('call'),
  id: z.string(),
  name: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  /** Why its arguments could not be read. */
  malformed: z.string().optional(),
  providerOptions,
});
export type ToolCall = z.infer<typeof toolCall>;

const replyPart = z.union([
  z.object({ type: z.enum(['text', 'reasoning']), text: z.string(), providerOptions }),
  toolCall,
]);
export type ReplyPart = z.infer<typeof replyPart>;

/** A conversation is kept in this form whatever the model and the dialect, so either can change. */
export const message = z.discriminatedUnion('role', [
  z.object({
    role: z.literal('user'),
    text: z.string(),
    images: z.array(image).optional(),
    /** Written by the agent's own loop, and so never taken for the task. */
    note: z.boolean().optional(),
  }),
  z.object({
    role: z.literal('assistant'),
    parts: z.array(replyPart),
    /** The reply as it was written in a text dialect. */
    raw: z.string().optional(),
  }),
  z.object({
    role: z.literal('tool'),
    callId: z.string(),
    name: z.string(),
    text: z.string(),
    images: z.array(image).optional(),
    isError: z.boolean().optional(),
  }),
]);
export type Message = z.infer<typeof message>;
export type UserMessage = Extract<Message, { role: 'user' }>;
export type AssistantMessage = Extract<Message, { role: 'assistant' }>;

export function textOf(parts: readonly ReplyPart[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

export function callsOf(parts: readonly ReplyPart[]): ToolCall[] {
  return parts.filter((part) => part.type === 'call');
}

/** Results for the calls of the last reply that have none. Providers refuse a history with such a gap. */
export function missingResults(messages: readonly Message[], text: string): Message[] {
  const at = messages.findLastIndex(({ role }) => role !== 'tool');
  const reply = messages[at];
  if (reply?.role !== 'assistant') return [];
  return callsOf(reply.parts)
    .slice(messages.length - at - 1)
    .map(({ id, name }) => ({ role: 'tool', callId: id, name, text, isError: true }));
}

/** Every request repeats the whole history, and providers limit the number of images in one. */
export function withRecentImages(messages: readonly Message[], limit: number): Message[] {
  let room = limit;
  return messages
    .toReversed()
    .map((entry): Message => {
      if (entry.role === 'assistant' || !entry.images?.length) return entry;
      const fits = room > 0;
      room -= entry.images.length;
      return fits ? entry : { ...entry, images: undefined, text: `${entry.text}\n[An older image was left out.]` };
    })
    .reverse();
}

/** Without any image but those of a prompt that is still to be answered. Absent if that changes nothing. */
export function withoutImages(messages: readonly Message[]): Message[] | undefined {
  const bare = messages.map((entry, index): Message => {
    const isPrompt = entry.role === 'user' && index === messages.length - 1;
    if (isPrompt || entry.role === 'assistant' || !entry.images?.length) return entry;
    return { ...entry, images: undefined, text: `${entry.text}\n[An image was left out: the provider refused it.]` };
  });
  return bare.some((entry, index) => entry !== messages[index]) ? bare : undefined;
}

/** Without any reasoning, signed or not. Absent if that changes nothing. */
export function withoutReasoning(messages: readonly Message[]): Message[] | undefined {
  const bare = messages.map((entry): Message => {
    if (entry.role !== 'assistant' || entry.parts.every(({ type }) => type !== 'reasoning')) return entry;
    return { ...entry, parts: entry.parts.filter(({ type }) => type !== 'reasoning') };
  });
  return bare.some((entry, index) => entry !== messages[index]) ? bare : undefined;
}

/** A provider's metadata as it will be after saving and loading. */
export function providerOptionsOf(metadata: unknown): z.infer<typeof providerOptions> {
  return metadata === undefined ? undefined : providerOptions.parse(JSON.parse(JSON.stringify(metadata)));
}
