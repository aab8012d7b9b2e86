import type { SessionUpdate } from '@agentclientprotocol/sdk';

/** Whoever watches an agent work. */
export interface Listener {
  /** Text, thoughts, tool calls, usage and notices, in ACP's vocabulary. */
  update(update: SessionUpdate): void;
  /** Live output of a running tool. */
  toolOutput?(toolCallId: string, text: string): void;
}

export function notice(severity: 'info' | 'warning', title: string): SessionUpdate {
  return { sessionUpdate: 'notice', severity, title };
}
