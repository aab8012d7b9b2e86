import { z } from 'zod';
import type { Happening, Overview } from '../../agents/overview';
import type { AgentView } from '../../agents/view';
import type { Problem } from '../../config/problem';
import type { TranscriptMessage } from '../../controller/topics';
import type { RunSummary } from '../../teams/view';
import { params as chatParams } from '../chat/protocol';
import type { QuestionsUpdate } from '../chat/questions';
import { workbenchParams, type CallsOf, type WorkbenchAnswers } from '../pages/protocol';

/** Whose dashboard: a workspace folder's URI. It follows that folder's active EA. */
export const dashboardAddress = z.object({ folder: z.string() });
export type DashboardAddress = z.infer<typeof dashboardAddress>;

const commandName = z.enum([
  ...['openChat', 'showTerminal', 'stopAgent', 'killAgent', 'fixAgent', 'spawnAgent', 'showNeeds'],
  ...['addProject', 'completeProject', 'scheduleEvent', 'cancelEvent', 'openRun', 'runTeam'],
  ...['newEa', 'switchEa', 'deleteEa', 'resetBudget', 'showActionLog', 'showLogs', 'openSettings'],
] as const);
export type CommandName = z.infer<typeof commandName>;

export const params = {
  ...workbenchParams,
  answer: chatParams.answer,
  openDiff: chatParams.openDiff,
  /** A palette command, and what it should act on. */
  command: z.object({
    name: commandName,
    agent: z.int().optional(),
    project: z.int().optional(),
    event: z.string().optional(),
    run: z.string().optional(),
  }),
  /** Asks for one agent's transcript, in place of the last one's. */
  watch: z.object({ agent: z.int() }),
  readScreen: z.object({ agent: z.int() }),
  openProblem: z.object({ message: z.string() }),
  markRead: z.object({}),
};

interface Answers extends WorkbenchAnswers {
  readScreen: string;
}

export type Calls = CallsOf<typeof params, Answers>;

/** An agent of the active EA. It is sent whole at each change, so it holds no long text. */
export interface Card extends Omit<AgentView, 'queued' | 'modes'> {
  title: string;
  asks: boolean;
  needsYou: boolean;
}

export interface News {
  /** Absent until the user has left the dashboard once. */
  since?: number;
  /** Newest first. */
  latest: Happening[];
  total: number;
}

/** The small parts, each of which is sent whole when it changes. All but `needs` are the active EA's. */
export interface Board {
  overview: Overview;
  /** How many things wait for the user, by EA. */
  needs: Record<number, number | undefined>;
  /** `action` is the label of the button that deals with it. */
  problems: (Problem & { action: string })[];
  runs: RunSummary[];
  news: News;
}

/** What the page is told unasked. All that follows a `show` is about that folder. */
export type Update =
  /** `workdir` is absent while the folder is not open in the workspace. */
  | { kind: 'show'; address: DashboardAddress; workdir?: string }
  | { kind: 'board'; parts: Partial<Board> }
  | { kind: 'cards'; changed: Card[]; removed: number[] }
  /** Of every EA in the folder, so that none waits unseen. */
  | QuestionsUpdate
  | { kind: 'transcript'; agent: number; message: TranscriptMessage };
