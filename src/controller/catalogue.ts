import type { z } from 'zod';
import * as changes from '../org/operations/changes';
import * as choices from '../org/operations/choices';
import { computerOperations } from '../org/operations/computer';
import * as eas from '../org/operations/eas';
import * as events from '../org/operations/events';
import { handOverAgent } from '../org/operations/hand-over';
import * as images from '../org/operations/images';
import { listRequests } from '../org/operations/inbox';
import { getAgent, getAgentSummary, listAgents, updateAgentStatus } from '../org/operations/inspect';
import { awaitAnswer, sendInput, withdrawMail } from '../org/operations/mail';
import * as notes from '../org/operations/notes';
import * as projects from '../org/operations/projects';
import { restore } from '../org/operations/restore';
import * as review from '../org/operations/review';
import { slackOperations } from '../org/operations/slack';
import { killAgent, listBackends, spawnAgent } from '../org/operations/spawn';
import * as steer from '../org/operations/steer';
import * as terminal from '../org/operations/terminal';
import * as transcript from '../org/operations/transcript';
import * as permissions from '../permissions/operations';
import * as memory from '../teams/memory-operations';
import * as teams from '../teams/operations';
import { pruneRuns } from '../teams/prune';
import { resumeInterrupted } from '../teams/resumption';
import { scheduleRun } from '../teams/scheduled-run';
import { hostingOperations } from './hosting-operations';
import { checkSetup } from './setup/operation';
import { trustFolder } from './trust';

/** Every operation. MCP tools, CLI subcommands and editor commands only call these. */
export const catalogue = [
  spawnAgent,
  killAgent,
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
  checkSetup,
  pruneRuns,
  resumeInterrupted,
  scheduleRun,
  handOverAgent,
  restore,
  ...Object.values(changes),
  ...Object.values(review),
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
