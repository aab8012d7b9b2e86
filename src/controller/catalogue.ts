import type { z } from 'zod';
import { pruneGoals } from '../ea/disk/prune-goals';
import * as attempts from '../ea/operations/attempts';
import * as changes from '../ea/operations/changes';
import * as choices from '../ea/operations/choices';
import { computerOperations } from '../ea/operations/computer';
import * as eas from '../ea/operations/eas';
import * as events from '../ea/operations/events';
import { finishTask } from '../ea/operations/finish-task';
import * as goals from '../ea/operations/goals';
import { handOverAgent } from '../ea/operations/hand-over';
import * as images from '../ea/operations/images';
import { listRequests } from '../ea/operations/inbox';
import { getAgent, getAgentSummary, listAgents, updateAgentStatus } from '../ea/operations/inspect';
import { awaitAnswer, sendInput, withdrawMail } from '../ea/operations/mail';
import * as notes from '../ea/operations/notes';
import { runOutsideSandbox } from '../ea/operations/outside-sandbox';
import * as projects from '../ea/operations/projects';
import { createPullRequest } from '../ea/operations/pulls';
import { restore } from '../ea/operations/restore';
import * as review from '../ea/operations/review';
import * as reviewFiles from '../ea/operations/review-files';
import { slackOperations } from '../ea/operations/slack';
import { killAgent, listBackends, spawnAgent } from '../ea/operations/spawn';
import * as steer from '../ea/operations/steer';
import * as terminal from '../ea/operations/terminal';
import * as transcript from '../ea/operations/transcript';
import { scheduleRun } from '../ea/scheduled-run';
import * as permissions from '../permissions/operations';
import * as memory from '../teams/memory-operations';
import * as teams from '../teams/operations';
import { pruneRuns } from '../teams/prune';
import { resumeInterrupted } from '../teams/resumption';
import { hostingOperations } from './hosting-operations';
import * as connections from './setup/connections';
import * as setup from './setup/operation';
import { getTrust, trustFolder } from './trust';

/** Every operation. MCP tools, CLI subcommands and editor commands only call these. */
export const catalogue = [
  spawnAgent,
  killAgent,
  finishTask,
  runOutsideSandbox,
  sendInput,
  listAgents,
  getAgent,
  getAgentSummary,
  updateAgentStatus,
  listBackends,
  withdrawMail,
  awaitAnswer,
  listRequests,
  trustFolder,
  getTrust,
  ...Object.values(setup),
  ...Object.values(connections),
  pruneRuns,
  pruneGoals,
  resumeInterrupted,
  scheduleRun,
  handOverAgent,
  restore,
  ...Object.values(goals),
  createPullRequest,
  ...Object.values(changes),
  ...Object.values(attempts),
  ...Object.values(review),
  ...Object.values(reviewFiles),
  ...Object.values(eas),
  ...Object.values(events),
  ...Object.values(notes),
  ...Object.values(projects),
  ...Object.values(steer),
  ...Object.values(terminal),
  ...Object.values(choices),
  ...Object.values(images),
  ...Object.values(transcript),
  ...Object.values(permissions),
  ...Object.values(teams),
  ...Object.values(memory),
  ...computerOperations,
  ...slackOperations,
  ...hostingOperations,
];

export const agentOperations = catalogue.filter((operation) => operation.for === 'anyone');

export type AnyOperation = (typeof catalogue)[number];
export type OperationName = AnyOperation['name'];

type Named<N> = Extract<AnyOperation, { name: N }>;
export type InputOf<N extends OperationName> = z.input<Named<N>['input']>;
export type OutputOf<N extends OperationName> = Awaited<ReturnType<Named<N>['invoke']>>;
