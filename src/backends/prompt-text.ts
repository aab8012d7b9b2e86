import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';

/** A prompt for an agent that takes only text, led by its system prompt. A link becomes a path on a line of its own. */
export function promptText(content: ContentBlock[], systemPrompt = ''): string {
  let text = '';
  for (const block of content) {
    if (block.type === 'text') text += block.text;
    if (block.type === 'resource_link')
      text += `\n${block.uri.startsWith('file:') ? fileURLToPath(block.uri) : block.uri}`;
  }
  return [systemPrompt, text].filter(Boolean).join('\n\n');
}
