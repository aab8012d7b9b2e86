import type { RunHead, TaskStatus, TaskView } from '../../src/teams/view';
import type { MemberNeed } from '../../src/vscode/team/protocol';
import type { StateLook } from '../shared/wording/agents';
import { PHASES, STATUSES } from '../shared/wording/runs';

/** A task's status, or what it amounts to given the rest of the run. */
export type Standing = TaskStatus | 'waiting' | 'held' | 'interrupted';

export const STANDINGS: Record<Standing, StateLook> = {
  ...STATUSES,
  waiting: { label: 'Needs you', icon: 'bell-dot', tone: 'warning' },
  held: { label: 'Held', icon: 'debug-pause', tone: 'warning' },
  interrupted: PHASES.interrupted,
};

export interface ShownTask extends TaskView {
  /** Absent where `status` says it all. */
  standing?: Standing;
}

/** The one state that the header, the graph, the list, the timeline and the details are drawn from. */
export interface ShownRun {
  run: RunHead;
  look: StateLook;
  tasks: ReadonlyMap<string, ShownTask>;
}

export function standingOf({ standing, status }: ShownTask): Standing {
  return standing ?? status;
}

export function showRun(run: RunHead, views: ReadonlyMap<string, TaskView>, needs: MemberNeed[]): ShownRun {
  const waiting = run.members.filter((member) => needs.some(({ key }) => key === member.key)).map(({ name }) => name);
  const all = [...views.values()].map((task) => showTask(task, run, waiting));
  const count = (standing: Standing) => all.filter((task) => standingOf(task) === standing).length;
  return {
    run: { ...run, tasks: { total: all.length, completed: count('completed'), failed: count('failed') } },
    look: count('waiting') > 0 && count('running') === 0 ? STANDINGS.waiting : PHASES[run.phase],
    tasks: new Map(all.map((task) => [task.id, task])),
  };
}

/** Most tasks stay the same object, so that they are not drawn again. */
function showTask(task: TaskView, { phase }: RunHead, waiting: string[]): ShownTask {
  const { status, assignee = '', landing } = task;
  if (status === 'running' && waiting.includes(assignee)) return { ...task, standing: 'waiting' };
  if (status === 'completed' && landing?.held !== undefined && !['landed', 'pending', 'empty'].includes(landing.status))
    return { ...task, standing: 'held' };
  if (status === 'cancelled' && phase === 'interrupted') return { ...task, standing: 'interrupted' };
  // One that is taken up again still has the output of its earlier attempt.
  return (status === 'pending' || status === 'running') && task.preview !== '' ? { ...task, preview: '' } : task;
}
