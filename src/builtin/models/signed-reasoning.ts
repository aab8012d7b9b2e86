import type { LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { z } from 'zod';

const record = z.record(z.string(), z.json());
type Fields = z.infer<typeof record>;

const delta = z.object({
  reasoning_details: z.array(record).nullish(),
  extra_content: record.nullish(),
  tool_calls: z
    .array(
      z.object({
        index: z.number().nullish(),
        function: z.object({ name: z.string().nullish() }).nullish(),
        extra_content: record.nullish(),
      }),
    )
    .nullish(),
});
const chunk = z.object({ choices: z.array(z.object({ delta })) });

/** The fields that go back on a reply, and on each of its calls by position. Only `model` can check them. */
const kept = z.object({ model: z.string(), message: record, calls: z.record(z.string(), record) });

/**
 * Collects what a Chat Completions server wants back with its reply: OpenRouter's `reasoning_details`, and the
 * `extra_content` in which Gemini signs its thoughts. Without them, the next request of a tool loop is refused.
 */
export class SignedReasoning {
  private readonly details: Fields[] = [];
  private readonly message: Fields = {};
  private readonly calls: Record<string, Fields> = {};
  private named = 0;

  constructor(private readonly model: string) {}

  see(raw: unknown): void {
    const { reasoning_details, extra_content, tool_calls } = chunk.safeParse(raw).data?.choices[0]?.delta ?? {};
    for (const detail of reasoning_details ?? []) this.addDetail(detail);
    if (extra_content) this.message.extra_content = extra_content;
    for (const call of tool_calls ?? []) {
      if (call.function?.name) this.named++;
      // Gemini does not always number its calls.
      const position = call.index ?? Math.max(0, this.named - 1);
      if (call.extra_content && !(position in this.calls)) this.calls[position] = { extra_content: call.extra_content };
    }
  }

  /** A thought with no text, which carries them in the conversation. */
  get events(): LanguageModelV3StreamPart[] {
    const { model, calls, details } = this;
    const message = { ...this.message, ...(details.length > 0 && { reasoning_details: details }) };
    if (Object.keys({ ...message, ...calls }).length === 0) return [];
    return [{ type: 'reasoning-start', id: 'signed', providerMetadata: { signed: { model, message, calls } } }];
  }

  /** A block of text arrives in pieces, and its signature with the last of them. */
  private addDetail(piece: Fields): void {
    const last = this.details.at(-1);
    const key = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' ? 'summary' : undefined;
    if (!key || !last || last.type !== piece.type || last.index !== piece.index || (last.signature && piece[key])) {
      this.details.push(piece);
      return;
    }
    const text = [last[key], piece[key]].filter((part) => typeof part === 'string').join('');
    for (const [name, value] of Object.entries(piece)) if (value !== null && value !== '') last[name] = value;
    last[key] = text;
  }
}

/** A reply on the wire, with what `model` signed when it wrote `turn`. */
export function withSignedReasoning<Reply extends { tool_calls?: object[] }>(
  reply: Reply,
  turn: LanguageModelV3Message | undefined,
  model: string,
): Reply {
  const parts = turn?.role === 'assistant' ? turn.content : [];
  const own = parts.map((part) => kept.safeParse(part.providerOptions?.signed).data).find(Boolean);
  if (own?.model !== model) return reply;
  const tool_calls = reply.tool_calls?.map((call, position) => ({ ...call, ...own.calls[position] }));
  return { ...reply, ...own.message, tool_calls };
}
