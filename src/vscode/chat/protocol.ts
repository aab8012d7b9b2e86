import { z } from 'zod';
import type { Problem } from '../../config/problem';
import type { TranscriptMessage } from '../../controller/topics';
import type { Entry } from '../../org/entry';
import type { Attachment } from '../../org/mail';
import type { TranscriptPage } from '../../store/transcript-record';
import type { ChatView, Question } from './chat-view';

/** Whose chat: a workspace folder's URI and an agent's key. */
export const addressSchema = z.object({ folder: z.string(), agent: z.int() });
export type Address = z.infer<typeof addressSchema>;

const line = z.int().nonnegative().optional();
const attachment = z.object({ path: z.string(), startLine: line, endLine: line, text: z.string().optional() });
const diff = z.object({ path: z.string(), oldText: z.string().optional(), newText: z.string() });

const params = {
  send: z.object({ text: z.string(), attachments: z.array(attachment) }),
  stop: z.object({}),
  withdraw: z.object({ id: z.string() }),
  answer: z.object({ id: z.string(), answer: z.enum(['once', 'always', 'deny']), reason: z.string().optional() }),
  readEarlier: z.object({ before: z.int() }),
  command: z.object({ name: z.enum(['fixAgent', 'showTerminal', 'chooseBackend', 'setMode']) }),
  showAgent: z.object({ key: z.int() }),
  openFile: z.object({ path: z.string(), line }),
  openDiff: z.object({ diff, applied: z.boolean() }),
  isFile: z.object({ path: z.string() }),
  findFiles: z.object({ query: z.string() }),
  readSelection: z.object({}),
  copy: z.object({ text: z.string() }),
};

interface Answers {
  readEarlier: TranscriptPage<Entry>;
  isFile: boolean;
  /** Absolute paths, the best match first. */
  findFiles: string[];
  readSelection: Attachment;
}

export type Method = keyof typeof params;
export type Params = { [M in Method]: z.infer<(typeof params)[M]> };
export type Results = { [M in Method]: M extends keyof Answers ? Answers[M] : unknown };
export const paramSchemas: { [M in Method]: z.ZodType<Params[M]> } = params;

/** A call names its chat, so one that crosses a switch of agent still reaches the agent that it was meant for. */
export const pageMessageSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ready') }),
  z.object({
    kind: z.literal('call'),
    id: z.int(),
    address: addressSchema,
    method: z.object(params).keyof(),
    params: z.unknown(),
  }),
]);
export type PageMessage = z.infer<typeof pageMessageSchema>;

export type Reply<M extends Method = Method> =
  { kind: 'result'; id: number; result: Results[M] } | { kind: 'failure'; id: number; message: string };

/** What the page is told unasked. All that follows a `show` is about that chat. */
export type Update =
  /** `available` is false while the folder is not open in the workspace. */
  | { kind: 'show'; address: Address; available: boolean }
  | { kind: 'view'; view: ChatView }
  | { kind: 'questions'; added: Question[]; removed: string[] }
  /** Those that keep every turn in the folder from starting. */
  | { kind: 'problems'; problems: Problem[] }
  | { kind: 'transcript'; message: TranscriptMessage }
  /** What is selected in a text editor, without its text. */
  | { kind: 'selection'; selection?: Attachment }
  | { kind: 'attach'; attachment: Attachment }
  | { kind: 'focus' };
