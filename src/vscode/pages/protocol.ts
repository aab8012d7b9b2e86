import { z } from 'zod';

/**
 * Each call carries the address that the page showed, so it reaches the right agent or run even if the page has
 * switched since.
 */
export const pageMessageSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ready') }),
  z.object({ kind: z.literal('call'), id: z.int(), address: z.unknown(), method: z.string(), params: z.unknown() }),
]);
export type PageMessage = z.infer<typeof pageMessageSchema>;
export type PageCall = PageMessage & { kind: 'call' };

export type Reply<Result = unknown> =
  { kind: 'result'; id: number; result: Result } | { kind: 'failure'; id: number; message: string };

/** Every page is told when its tab goes behind another, and when it comes back. */
export interface Visibility {
  kind: 'visibility';
  visible: boolean;
}

/** What a page may call, by method. */
export type CallTable = Record<string, { params: unknown; result: unknown }>;

export type CallsOf<Schemas, Answers> = {
  [M in keyof Schemas]: { params: z.infer<Schemas[M]>; result: M extends keyof Answers ? Answers[M] : unknown };
};

/** What every page that shows an agent's text may call. */
export const workbenchParams = {
  openFile: z.object({ path: z.string(), line: z.int().nonnegative().optional() }),
  isFile: z.object({ path: z.string() }),
  copy: z.object({ text: z.string() }),
};

export interface WorkbenchAnswers {
  isFile: boolean;
}

export type WorkbenchCalls = CallsOf<typeof workbenchParams, WorkbenchAnswers>;
