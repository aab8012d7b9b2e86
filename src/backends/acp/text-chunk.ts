import type { AnyMessage, SessionUpdate } from '@agentclientprotocol/sdk';
import { isRecord } from '../../system/json';

/** The update in a message that is a plain piece of an answer or a thought, as nearly all of an agent's messages are. */
export function textChunkIn(message: AnyMessage): SessionUpdate | undefined {
  if (!('method' in message) || message.method !== 'session/update' || 'id' in message) return undefined;
  const { params } = message;
  if (!isRecord(params) || typeof params.sessionId !== 'string' || !isRecord(params.update)) return undefined;
  const { sessionUpdate, content, messageId, _meta } = params.update;
  if (sessionUpdate !== 'agent_message_chunk' && sessionUpdate !== 'agent_thought_chunk') return undefined;
  if (!isRecord(content) || content.type !== 'text' || typeof content.text !== 'string') return undefined;
  if (_meta ?? content._meta ?? content.annotations) return undefined;
  const text = { type: 'text', text: content.text } as const;
  return typeof messageId === 'string' ? { sessionUpdate, content: text, messageId } : { sessionUpdate, content: text };
}
