import { z } from 'zod';
import type { Fold, Ledger } from '../store/journal';

const id = z.string().max(100);

/** What a session of `cadre acp` talks to. `ea` and `agent` are keys. What was said is in their chats and runs. */
export const acpSession = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ea'), id, ea: z.int() }),
  /** It gets its agent with its first prompt. */
  z.object({ kind: z.literal('agent'), id, ea: z.int(), backend: z.string(), agent: z.int().optional() }),
  z.object({ kind: z.literal('team'), id, file: z.string(), runs: z.array(z.string()) }),
]);
export type AcpSession = z.infer<typeof acpSession>;
export type AcpSessions = Ledger<Map<string, AcpSession>, AcpSession>;

export const acpSessionsFold: Fold<Map<string, AcpSession>, AcpSession> = {
  name: 'acp',
  event: acpSession,
  initial: () => new Map(),
  apply: (sessions, session) => void sessions.set(session.id, session),
};
