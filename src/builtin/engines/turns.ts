import type { LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { ToolImage } from '../tool';

/** A cut may have split a surrogate pair, and providers refuse a request with half of one. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}

export function userTurn(text: string, images: readonly ToolImage[] = []): LanguageModelV3Message {
  const files = images.map(({ mimeType, data }) => ({ type: 'file' as const, mediaType: mimeType, data }));
  return {
    role: 'user',
    content: [{ type: 'text', text: text.trim() === '' ? '(empty)' : wellFormed(text) }, ...files],
  };
}

/** Many chat templates refuse two user turns in a row, and some servers take a list of parts only with images. */
export function joinUserTurns(turns: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const joined: LanguageModelV3Prompt = [];
  for (const turn of turns) {
    const last = joined.at(-1);
    if (turn.role !== 'user' || last?.role !== 'user') {
      joined.push(turn);
      continue;
    }
    for (const part of turn.content) {
      const before = last.content.at(-1);
      if (part.type === 'text' && before?.type === 'text') before.text += `\n\n${part.text}`;
      else last.content.push(part);
    }
  }
  return joined;
}
