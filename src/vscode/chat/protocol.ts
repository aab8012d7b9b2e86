import { z } from 'zod';
import type { SlashCommand } from '../../agents/choices';
import type { ToolImage } from '../../builtin/tool';
import type { Entry } from '../../chat/entry';
import type { Attachment } from '../../chat/mail';
import type { Matches } from '../../chat/transcript-search';
import type { Problem } from '../../config/problem';
import type { TranscriptMessage } from '../../controller/topics';
import { answerValue } from '../../permissions/form';
import type { TranscriptPage } from '../../store/transcript-record';
import { workbenchParams, type CallsOf, type WorkbenchAnswers } from '../pages/protocol';
import type { ChatView } from './chat-view';
import type { ChatGoal } from './goal-feed';
import type { QuestionsUpdate } from './questions';

/** Whose chat: a workspace folder's URI and an agent's key. */
export const addressSchema = z.object({ folder: z.string(), agent: z.int() });
export type Address = z.infer<typeof addressSchema>;

const line = z.int().nonnegative().optional();
const attachment = z.object({ path: z.string(), startLine: line, endLine: line, text: z.string().optional() });
const diff = z.object({ path: z.string(), oldText: z.string().optional(), newText: z.string() });

const draft = z.object({ text: z.string(), attachments: z.array(attachment) });
/** A message that is not sent yet. */
export type Draft = z.infer<typeof draft>;

const commandName = z.enum([
  ...['fixAgent', 'handOver', 'resetBudget', 'openSettings', 'showTerminal'],
  ...['newGoal', 'openGoal'],
  ...['chooseBackend', 'setMode', 'setModel', 'setOption', 'setBestOf', 'exportChat', 'reviewChange'],
] as const);

export const params = {
  ...workbenchParams,
  send: draft,
  deliverNow: z.object({ id: z.string() }),
  steer: z.object({ id: z.string() }),
  storeImage: z.object({ data: z.string() }),
  readImage: z.object({ path: z.string() }),
  listCommands: z.object({}),
  search: z.object({ query: z.string() }),
  stop: z.object({}),
  withdraw: z.object({ id: z.string() }),
  dropFailed: z.object({}),
  answer: z.object({
    id: z.string(),
    answer: z.enum(['once', 'always', 'deny']),
    reason: z.string().optional(),
    answers: z.record(z.string(), answerValue).optional(),
  }),
  restore: z.object({ entry: z.int() }),
  readEarlier: z.object({ before: z.int() }),
  command: z.object({ name: commandName }),
  goalCommand: z.object({
    name: z.enum([
      'reviewGoal',
      'landGoal',
      'tryGoal',
      'resumeGoal',
      'discardGoal',
      'compareAttempts',
      'createPullRequest',
      'openPullRequest',
      'signInToGitHub',
    ]),
    id: z.string(),
  }),
  steerWorker: z.object({ key: z.int(), to: z.enum(['stop', 'resume']) }),
  showAgent: z.object({ key: z.int() }),
  showRun: z.object({ id: z.string() }),
  openDiff: z.object({ diff, applied: z.boolean() }),
  findFiles: z.object({ query: z.string() }),
  readSelection: z.object({}),
};

interface Answers extends WorkbenchAnswers {
  send: { id: string };
  storeImage: Attachment;
  /** `null` if it has been deleted. */
  readImage: ToolImage | null;
  /** Or why they are not known. */
  listCommands: SlashCommand[] | string;
  search: Matches;
  readEarlier: TranscriptPage<Entry>;
  /** Absolute paths, the best match first. */
  findFiles: string[];
  readSelection: Attachment;
}

export type Calls = CallsOf<typeof params, Answers>;

/** What the page is told unasked. All that follows a `show` is about that chat. */
export type Update =
  /** `available` is false while the folder is not open in the workspace. */
  | { kind: 'show'; address: Address; available: boolean }
  | { kind: 'view'; view: ChatView }
  | { kind: 'goal'; goal?: ChatGoal }
  | QuestionsUpdate
  /** Those that keep every turn in the folder from starting. */
  | { kind: 'problems'; problems: Problem[] }
  | { kind: 'transcript'; message: TranscriptMessage }
  /** What is selected in a text editor, without its text. */
  | { kind: 'selection'; selection?: Attachment }
  /** To be added to the chat's draft. */
  | { kind: 'draft'; draft: Draft }
  | { kind: 'search' }
  | { kind: 'focus' };
