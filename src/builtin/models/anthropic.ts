import type { LanguageModelV3Prompt } from '@ai-sdk/provider';
import { cachePoints, keyed, type Connection } from './connection';
import { LONG_REPLY, type Loaded } from './model';

export async function loadAnthropic(id: string, connection: Connection, effort?: string): Promise<Loaded> {
  const { createAnthropic } = await import('./model-clients.lazy');
  // A summary, a dropped image or a new tool changes what came before a thought, and the request would be refused.
  const thinking = bindsThinking(id) ? { blockBinding: { prefixMismatchBehavior: 'drop_block' } } : undefined;
  return {
    language: createAnthropic(keyed(connection))(id),
    // The client knows the limits of Claude's models, and gives any other that speaks this protocol 4,096.
    maxOutputTokens: id.includes('claude-') ? undefined : LONG_REPLY,
    tune: (request) => ({
      ...request,
      prompt: withCachePoints(withPlainIds(request.prompt)),
      providerOptions: { anthropic: { effort, thinking } },
    }),
  };
}

/** Fable from 5.1 on, and Opus and Sonnet from 5.5 on, bind each thinking block to all that came before it. */
function bindsThinking(id: string): boolean {
  const [, family, major, minor = '0'] = /claude-(fable|opus|sonnet)-(\d{1,2})(?:[-.](\d))?(?!\d)/.exec(id) ?? [];
  return Number(`${major}.${minor}`) >= (family === 'fable' ? 5.1 : 5.5);
}

function withCachePoints(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const points = cachePoints(prompt);
  const providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } };
  return prompt.map((turn, index) => (points.includes(index) ? { ...turn, providerOptions } : turn));
}

/** Anthropic refuses the ids that some other models have left in a conversation, such as Kimi's `functions.read:0`. */
function withPlainIds(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const plain = <Part extends { type: string; toolCallId?: string }>(part: Part): Part =>
    part.toolCallId === undefined ? part : { ...part, toolCallId: part.toolCallId.replace(/[^\w-]/g, '_') };
  return prompt.map((turn) => {
    if (turn.role === 'assistant') return { ...turn, content: turn.content.map(plain) };
    return turn.role === 'tool' ? { ...turn, content: turn.content.map(plain) } : turn;
  });
}
