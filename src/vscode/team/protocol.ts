import { z } from 'zod';
import type { MemoryEntry, RunMessage, RunSummary } from '../../teams/view';
import { workbenchParams, type CallsOf, type WorkbenchAnswers } from '../pages/protocol';

/** Which run: a workspace folder's URI and the run's id. */
export const runAddress = z.object({ folder: z.string(), run: z.string() });
export type RunAddress = z.infer<typeof runAddress>;

export const params = {
  ...workbenchParams,
  command: z.object({ name: z.enum(['approvePlan', 'editPlan', 'runPlan', 'savePlan', 'cancelRun', 'resumeRun']) }),
  retry: z.object({ task: z.string() }),
  review: z.object({ change: z.string() }),
  openChat: z.object({ key: z.int() }),
  openOutput: z.object({ task: z.string() }),
  listRuns: z.object({}),
  showRun: z.object({ id: z.string() }),
  listMemory: z.object({}),
  addMemory: z.object({}),
  editMemory: z.object({ key: z.string() }),
  deleteMemory: z.object({ key: z.string() }),
};

interface Answers extends WorkbenchAnswers {
  listRuns: RunSummary[];
  listMemory: MemoryEntry[];
}

export type Calls = CallsOf<typeof params, Answers>;

/** A member that cannot go on without the user. */
export interface MemberNeed {
  key: number;
  title: string;
  summary: string;
}

/** What the page is told unasked. All that follows a `show` is about that run. */
export type Update =
  /** `workdir` is absent while the folder is not open in the workspace. */
  | { kind: 'show'; address: RunAddress; workdir?: string }
  | { kind: 'run'; message: RunMessage }
  | { kind: 'needs'; needs: MemberNeed[] };
