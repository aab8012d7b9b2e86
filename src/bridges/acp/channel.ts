import type { AgentContext, ElicitationCapabilities, PlanEntry, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Attachment } from '../../chat/mail';
import type { Client } from '../../controller/client';

/** One session, as the code that serves a request of it sees both sides. */
export interface Channel {
  id: string;
  cadre: Client;
  editor: AgentContext;
  /** The kinds of question that the editor can show. */
  canAsk: ElicitationCapabilities | null | undefined;
  /** Aborts when the editor has hung up. */
  gone: AbortSignal;
  log: (message: string) => void;
  /** Updates go out in the order of these calls, and before the request's response. */
  update: (update: SessionUpdate) => void;
}

export interface Prompt {
  text: string;
  attachments: Attachment[];
  /** Aborts when the editor cancels. */
  signal: AbortSignal;
}

export function threadOf({ id }: { id: string }): string {
  return `acp:${id}`;
}

/** Sends a plan only when it differs from the last. */
export function planSender({ update }: Channel): (entries: PlanEntry[]) => void {
  let last = '[]';
  return (entries) => {
    const now = JSON.stringify(entries);
    if (now !== last) update({ sessionUpdate: 'plan', entries: structuredClone(entries) });
    last = now;
  };
}

export function textChunk(
  sessionUpdate: 'user_message_chunk' | 'agent_message_chunk' | 'agent_thought_chunk',
  text: string,
): SessionUpdate {
  return { sessionUpdate, content: { type: 'text', text } };
}
