import type { Envelope } from '../chat/mail';
import type { Attempt } from './attempt';
import type { EaState } from './ea-state';
import type { TurnOutcome, WorkerSpec } from './events';
import type { SavedConversation } from './saved-conversations';
import type { Answer } from './threads';
import type { Hold, Spend } from './view';

export const EA_NAME = 'ea';

export const STOPPED = {
  kind: 'paused',
  message: 'You stopped it. What is queued waits until you resume it or send another message.',
} as const;

export const ALL_STOPPED = {
  kind: 'paused',
  message: 'You stopped all agents. Its mail and its scheduled events wait until you resume it.',
} as const;

export interface AgentRecord extends Partial<WorkerSpec> {
  key: number;
  name: string;
  /** The id of its EA. */
  ea: number;
  /** It is the EA on this thread, with a conversation of its own. Its `parent` is the EA's root. */
  ownThread?: string;
  /** With `ownThread`: the start of the first message. */
  threadTitle?: string;
  children: number[];
  liveChildren: number[];
  killed: boolean;
  used: boolean;
  /** Mail stays here until the turn that delivered it has ended. */
  mailbox: Envelope[];
  /** The ids of the mail in the turn that has started and not ended. */
  turn?: string[];
  hold?: Hold;
  owesReport: boolean;
  /** It is on a task of its team. */
  isAssigned?: boolean;
  /** That of its last turn. */
  outcome?: TurnOutcome;
  /** Its latest, which that turn was part of. */
  attempt?: Attempt;
  /** That of its last turn on anything but scheduled events. */
  reply?: TurnOutcome;
  /** The retries that silent turns have used since its last report, or its last whole turn if it owes none. */
  silences?: number;
  /** Its parent has not heard of `attempt`. */
  unreported: boolean;
  /** It has finished in its worktree, and its change is yet to be offered. */
  unsettled?: boolean;
  /** What came of that, for its report. */
  verdict?: string;
  /** What Cadre has to tell it at its next turn. */
  notes?: string[];
  conversation?: string;
  /** It runs on a fallback. */
  handedOver?: boolean;
  overDefault?: string;
  status?: string;
  mode?: string;
  options?: Record<string, string | boolean>;
  /** What the user has chosen for the tasks that an EA hands out in this chat. */
  bestOf?: string[];
  judge?: string;
  spend: Spend;
  costTotal?: number;
  context?: { used: number; size: number };
}

export interface OrgState {
  /** By `conversationKey`. */
  savedConversations: Map<string, SavedConversation>;
  agents: Map<number, AgentRecord>;
  /** Those that were not killed, oldest first. A folder may have thousands of others. */
  live: Set<AgentRecord>;
  /** The key of the first worker that was started for each goal. */
  firstWorkers: Map<string, number>;
  nextKey: number;
  /** By the id of their EA. */
  eaStates: Map<number, EaState>;
  activeEa: number;
  nextEa: number;
  /** The newest, oldest first. */
  answers: Answer[];
}
