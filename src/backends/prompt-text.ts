import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';

/** A prompt for an agent that takes only text, led by its system prompt. A link becomes a path on a line of its own. */
export function promptText(content: ContentBlock[], systemPrompt = ''): string {
  const text = content
    .map((block) => {
      if (block.type === 'resource_link')
        return `\n${block.uri.startsWith('file:') ? fileURLToPath(block.uri) : block.uri}`;
      return block.type === 'text' ? block.text : '';
    })
    .join('');
  return [systemPrompt, text].filter(Boolean).join('\n\n');
}
