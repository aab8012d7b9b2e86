import { sumSpend } from '../agents/budget';
import type { Spend } from '../agents/view';
import type { Team, TeamTask } from '../config/team';
import type { Fold } from '../store/journal';
import { runEvent, type StoredResult, type Order, type RunEvent, type TaskLanding } from './events';
import type { Attempt, MemberView, RunPhase, TaskStatus } from './view';

export interface TaskRecord {
  task: TeamTask;
  status: TaskStatus;
  attempts: Attempt[];
  /** Failed attempts since a person last reopened it, which count against `maxRetries`. */
  failures: number;
  /** Its last attempt neither finished nor failed. */
  wasCutOff: boolean;
  /** The last attempt's. */
  result?: StoredResult;
  /** What the member has finished in its worktree and has not taken up again, whether or not that has landed. */
  worked?: StoredResult;
  /** The same for each of several attempts, by its change. It may have been taken up again since. */
  rivalsWorked?: Record<string, StoredResult>;
  landing?: TaskLanding;
  error?: string;
  blockedBy?: string;
  spend: Spend;
}

export interface RunState {
  order: Order;
  /** The ordered team, or the one that was planned from it. */
  team: Team;
  approved: boolean;
  /** Where its tasks land: what was checked out when the first began. */
  ref?: string;
  phase: RunPhase;
  startedAt: number;
  tasks: Map<string, TaskRecord>;
  /** How many tasks have each status. */
  counts: Record<TaskStatus, number>;
  members: Map<string, MemberView>;
  spend: Spend;
  warnings: string[];
  ending?: { at: number; output: string; error?: string; budgetExceeded: boolean };
}

export function isOpen({ status }: TaskRecord): boolean {
  return status === 'pending' || status === 'running' || status === 'retrying';
}

/** It was cut off in a worktree, so its work has not gone on to its target. */
export function isHeld({ status, result, landing }: TaskRecord): boolean {
  const hasGoneOn = landing === undefined || ['landed', 'pending', 'empty'].includes(landing.status);
  return status === 'completed' && result?.budgetExceeded === true && !hasGoneOn;
}

/** Whether other tasks may build on it. */
export function isUsable(record: TaskRecord | undefined): boolean {
  return record?.status === 'completed' && !isHeld(record);
}

function noTasks(): Pick<RunState, 'tasks' | 'counts'> {
  return {
    tasks: new Map(),
    counts: { pending: 0, running: 0, retrying: 0, completed: 0, failed: 0, skipped: 0, cancelled: 0 },
  };
}

/** A task that has a record among `earlier` goes on with that. */
function adopt(state: RunState, team: Team, earlier?: RunState['tasks']): void {
  Object.assign(state, { team }, noTasks());
  for (const task of team.tasks ?? []) {
    const fresh: TaskRecord = { task, status: 'pending', attempts: [], failures: 0, wasCutOff: false, spend: {} };
    const record = Object.assign(earlier?.get(task.id) ?? fresh, { task });
    state.tasks.set(task.id, record);
    state.counts[record.status]++;
  }
}

/** What a run works with once its file says `team`. A file with no tasks keeps those that were planned. */
export function revisedTeam(state: RunState, team: Team): Team {
  return { ...team, tasks: team.tasks ?? state.team.tasks };
}

function change(state: RunState, id: string, status: TaskStatus, more: (record: TaskRecord) => void): void {
  const record = state.tasks.get(id);
  if (!record) return;
  state.counts[record.status]--;
  state.counts[status]++;
  record.status = status;
  more(record);
}

const changes: { [Kind in RunEvent['kind']]: (state: RunState, event: RunEvent & { kind: Kind }) => void } = {
  ordered(state, { order, at }) {
    Object.assign(state, { order, startedAt: at, phase: order.team.tasks ? 'running' : 'planning' });
    adopt(state, order.team);
  },
  phase: (state, { phase }) => void Object.assign(state, { phase, ending: undefined }),
  planned: (state, { team }) => adopt(state, team),
  revised(state, { team }) {
    state.order = { ...state.order, team };
    adopt(state, revisedTeam(state, team), state.tasks);
  },
  approved: (state) => void (state.approved = true),
  spent(state, { member, task, spend }) {
    for (const account of [state, state.members.get(member), state.tasks.get(task ?? '')]) {
      if (account) account.spend = sumSpend([account.spend, spend]);
    }
  },
  warned: (state, { message }) => void state.warnings.push(message),
  enlisted({ members }, { name, key, backendLabel, coordinator }) {
    members.set(name, { name, key, backendLabel, coordinator, spend: members.get(name)?.spend ?? {} });
  },
  attempt_started: (state, { task, agent, at }) =>
    change(state, task, 'running', (record) => {
      record.attempts.push({ agent, startedAt: at });
      record.wasCutOff = true;
    }),
  attempt_ended(state, { task, status, result, agent, at }) {
    change(state, task, status, (record) => {
      const attempt = record.attempts.at(-1);
      if (attempt) Object.assign(attempt, { endedAt: at, error: result.error, agent: agent ?? attempt.agent });
      record.result = result;
      record.error = result.error;
      record.wasCutOff = status === 'cancelled' || result.budgetExceeded;
      if (status === 'failed' || status === 'retrying') record.failures++;
    });
  },
  worked({ tasks }, { task, result, rival }) {
    const record = tasks.get(task);
    if (!record) return;
    if (rival === undefined) Object.assign(record, { worked: result, wasCutOff: false });
    else record.rivalsWorked = { ...record.rivalsWorked, [rival]: result };
  },
  landing(state, { task, landing }) {
    const record = state.tasks.get(task);
    const known = record?.landing;
    const isTakenUpAgain = landing.status === 'working' && known?.status !== 'working';
    const worked = known?.change === landing.change && !isTakenUpAgain ? record?.worked : undefined;
    if (record) Object.assign(record, { landing, worked });
    state.ref ??= landing.ref;
  },
  closed(state, { tasks, status, error, blockedBy }) {
    for (const id of tasks)
      change(state, id, status, (record) => Object.assign(record, { error: error ?? record.error, blockedBy }));
  },
  reopened(state, { tasks }) {
    for (const id of tasks)
      change(state, id, 'pending', (record) =>
        Object.assign(record, { failures: 0, error: undefined, blockedBy: undefined }),
      );
  },
  ended(state, { phase, at, output, error, budgetExceeded }) {
    Object.assign(state, { phase, ending: { at, output, error, budgetExceeded } });
  },
};

function applyChange<Kind extends RunEvent['kind']>(
  state: RunState,
  kind: Kind,
  event: RunEvent & { kind: Kind },
): void {
  changes[kind](state, event);
}

export const runFold: Fold<RunState, RunEvent> = {
  name: 'run',
  event: runEvent,
  initial() {
    const team = { agents: [] };
    const order = { team, name: '', ea: 0, owner: 0, startedBy: 'person', plan: 'run' } as const;
    return {
      order,
      team,
      approved: false,
      phase: 'planning',
      startedAt: 0,
      ...noTasks(),
      members: new Map(),
      spend: {},
      warnings: [],
    };
  },
  apply: (state, event) => applyChange(state, event.kind, event),
};

/** The tasks that an event changes. */
export function tasksOf(event: RunEvent): string[] {
  return 'tasks' in event ? event.tasks : 'task' in event && event.task !== undefined ? [event.task] : [];
}
