import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import { canBeSeen } from '../../images';
import type { ToolImage, ToolResult } from '../../tool';

/** In characters, as for a command's output. */
export const MAX_OUTPUT = 30_000;

/** A server's result as the model reads it. What no model takes is named, not dropped. */
export function resultOf({ content, structuredContent, isError }: CallToolResult): ToolResult {
  const parts = content.map(partOf);
  const texts = parts.filter((part) => typeof part === 'string');
  const images = parts.filter((part) => typeof part !== 'string');
  if (texts.length === 0 && structuredContent) texts.push(JSON.stringify(structuredContent));
  return { text: texts.join('\n'), ...(images.length > 0 && { images }), ...(isError && { isError }) };
}

function partOf(block: ContentBlock): string | ToolImage {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return binary(block.mimeType, block.data);
    case 'resource_link':
      return [`[${block.name}](${block.uri})`, block.description].filter(Boolean).join(': ');
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return `${resource.uri}:\n${resource.text}`;
      const { mimeType = 'application/octet-stream', blob } = resource;
      if (mimeType.startsWith('text/')) return `${resource.uri}:\n${Buffer.from(blob, 'base64').toString()}`;
      return binary(mimeType, blob);
    }
  }
}

function binary(mimeType: string, data: string): string | ToolImage {
  const bytes = Buffer.byteLength(data, 'base64');
  return canBeSeen(mimeType, bytes) ? { mimeType, data } : `[${bytes} bytes of ${mimeType} were left out.]`;
}
