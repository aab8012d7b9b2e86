import type { RunHead, RunMessage, TaskView } from '../../src/teams/view';
import type { MemberNeed, RunAddress, Update } from '../../src/vscode/team/protocol';
import type { Remembered } from '../shared/channel';

export const TABS = ['Tasks', 'Timeline', 'Spend', 'Memory', 'Runs'] as const;
export type Tab = (typeof TABS)[number];

/** Where the user is in the view. It outlasts a reload. */
export interface Viewpoint {
  tab: Tab;
  selected?: string;
}

export interface RunState extends Viewpoint {
  address?: RunAddress;
  /** Absent until the first update, and `false` for a folder that is not open. */
  workdir?: string | false;
  run?: RunHead;
  tasks: ReadonlyMap<string, TaskView>;
  /** The tasks as the last snapshot had them. Their ids and dependencies change only with the next. */
  plan: TaskView[];
  /** Grows when the shared memory has changed. */
  memoryVersion: number;
  needs: MemberNeed[];
  failure?: string;
}

const NO_RUN = { tasks: new Map<string, TaskView>(), plan: [], memoryVersion: 0, needs: [] };

export function initialState({ selected, tab: keptTab }: Remembered): RunState {
  const tab = TABS.find((name) => name === keptTab) ?? 'Tasks';
  return { ...NO_RUN, tab, selected: typeof selected === 'string' ? selected : undefined };
}

export function reduce(state: RunState, update: Update): RunState {
  switch (update.kind) {
    case 'show': {
      const { address, workdir = false } = update;
      const moved = state.address !== undefined && state.address.run !== address.run;
      const { tab, selected }: Viewpoint = moved ? { tab: 'Tasks' } : state;
      return { ...NO_RUN, address, workdir, tab, selected };
    }
    case 'run':
      return withMessage(state, update.message);
    case 'needs':
      return { ...state, needs: update.needs };
  }
}

function withMessage(state: RunState, message: RunMessage): RunState {
  const { run } = message;
  const entries = message.tasks.map((task) => [task.id, task] as const);
  if (message.kind === 'snapshot') {
    return { ...state, run, tasks: new Map(entries), plan: message.tasks, memoryVersion: state.memoryVersion + 1 };
  }
  const tasks = entries.length > 0 ? new Map([...state.tasks, ...entries]) : state.tasks;
  return { ...state, run, tasks, memoryVersion: state.memoryVersion + Number(message.memory) };
}
