import type { GoalNews, GoalStatus } from '../changes/goals/state';
import type { PullView } from '../changes/pulls/state';
import type { BrokenBase, ChangeView, QueueView } from '../changes/view';
import type { Settings } from '../config/settings';
import type { RunnersView } from '../remote/pool';
import type { Spend } from './view';

export interface EaView {
  /** Never reused in its folder. */
  id: number;
  /** The key of its agent, whose name is always `ea`. */
  key: number;
  name: string;
  description: string;
  /** By its whole tree, since its budget was last reset. */
  spent: Spend;
  /** The keys of the few thread agents that were last active, the latest last. */
  recentThreads: number[];
}

export interface ProjectView {
  id: number;
  ea: number;
  name: string;
  /** Workers that were ever spawned for it, and those of them that have reported for good. */
  tasks: { total: number; done: number };
}

export interface EventView {
  id: string;
  ea: number;
  sender: string;
  receiver: string;
  /** The receiver's key. */
  agent: number;
  payload: string;
  /** Epoch milliseconds. */
  due: number;
  everySeconds?: number;
  cron?: string;
  /** The team file that it runs, instead of sending mail. */
  team?: string;
}

/** What every view of a goal has. */
export interface GoalFacts {
  id: string;
  title: string;
  ea: number;
  /** Empty for the EA's own chat, and absent for a run or a single worker. */
  thread?: string;
  run?: string;
  /** The key of the agent in whose chat it was asked for, or of its single worker. */
  agent?: number;
  status: GoalStatus;
  /** Its own, while that has work to land. */
  branch?: string;
  /** What is on its branch, or has landed, has passed `verify`. */
  verified: boolean;
  /** The address of its pull request. For a remote on no known forge, the link that the push has printed. */
  pullRequest?: string;
  pull?: PullView;
  /** Its pull request waits for the user to sign in to GitHub. */
  lacksSignIn?: boolean;
}

export interface GoalSummary extends GoalFacts {
  /** The keys of its live agents. */
  members: number[];
  /** The first thing that is wrong, or waits for the user. */
  problem?: string;
  /** "$1.20 of $25" */
  spent?: string;
  /** While it holds. A view tells each once. */
  news?: GoalNews;
}

/** What a folder's organisation has besides its agents. It is small, and is sent whole whenever it changes. */
export interface Overview {
  /** The id of the EA that a person's operations mean. */
  activeEa: number;
  eas: EaView[];
  /** The open ones, of every EA. */
  projects: ProjectView[];
  /** Of every EA, soonest first. */
  events: EventView[];
  /** Of every EA, oldest first: those that are open, and the latest that have landed. */
  changes: ChangeView[];
  /** Of every EA, oldest first: those that are at work or wait for the user, and the latest others. */
  goals: GoalSummary[];
  /** The change whose landing `undo_landing` would take back. */
  lastLanded?: string;
  brokenBase?: BrokenBase;
  queue?: QueueView;
  /** Absent unless runners are set up. */
  remote?: RunnersView;
  settings: Pick<Settings, 'dashboard' | 'terminal' | 'limits' | 'forge'>;
}

/** One worker's task. The record outlasts the worker. */
export interface WorkRecord {
  key: number;
  agent: string;
  backend: string;
  project?: number;
  task: string;
  status: 'open' | 'done' | 'killed';
  startedAt: number;
  endedAt?: number;
  /** The start of its last report. */
  report?: string;
}

/** One line of "since you left". */
export interface Happening {
  at: number;
  /** The agent may since have been dismissed. */
  agent: number;
  name: string;
  kind: 'spawned' | 'reported' | 'answered' | 'failed' | 'killed' | 'event' | 'landed' | 'run-passed' | 'run-failed';
  text: string;
}
