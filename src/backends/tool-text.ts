import type { ToolCallContent } from '@agentclientprotocol/sdk';

/** The text among a tool call's content. */
export function textOf({ content }: { content?: ToolCallContent[] | null }): string {
  return (content ?? [])
    .flatMap((item) => (item.type === 'content' && item.content.type === 'text' ? [item.content.text] : []))
    .join('\n');
}
