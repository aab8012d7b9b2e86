import { memo, useMemo, type ReactNode } from 'react';
import type { Attempt, RunHead, TaskView } from '../../../src/teams/view';
import { followArrows } from '../../shared/arrows';
import { duration } from '../../shared/wording/figures';
import { useLatestMoment } from '../clock';
import { useRun } from '../run-context';
import { standingOf, STANDINGS, type Standing } from '../standing';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const TICK_STEPS = [
  ...[0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 360, 720, 1440].map((minutes) => minutes * MINUTE),
];
const MOST_TICKS = 6;

interface Stint {
  task: TaskView;
  attempt: Attempt;
  number: number;
}

/** Each agent's attempts in order of time, and the agents in the team's order. */
function lanesOf(tasks: Iterable<TaskView>, team: string[]): [string, Stint[]][] {
  const lanes = new Map(team.map((name) => [name, new Array<Stint>()]));
  for (const task of tasks) {
    for (const [index, attempt] of task.attempts.entries()) {
      const lane = lanes.get(attempt.agent) ?? [];
      lane.push({ task, attempt, number: index + 1 });
      lanes.set(attempt.agent, lane);
    }
  }
  for (const lane of lanes.values()) lane.sort((a, b) => a.attempt.startedAt - b.attempt.startedAt);
  return [...lanes].filter(([, lane]) => lane.length > 0);
}

interface TimelineProps {
  run: RunHead;
  tasks: ReadonlyMap<string, TaskView>;
  selected?: string;
}

export function Timeline({ run, tasks, selected }: TimelineProps): ReactNode {
  const now = useLatestMoment(run);
  const lanes = useMemo(
    () =>
      lanesOf(
        tasks.values(),
        run.members.map(({ name }) => name),
      ),
    [tasks, run.members],
  );
  const stints = lanes.flatMap(([, lane]) => lane);
  if (stints.length === 0) return <p className="empty">No task has started.</p>;

  // It begins with the first attempt, since a plan may have waited hours for its approval.
  const origin = stints.reduce((first, { attempt }) => Math.min(first, attempt.startedAt), Infinity);
  const end = stints.reduce((last, { attempt }) => Math.max(last, attempt.endedAt ?? now), origin + 1);
  // Whole steps keep the scale still between ticks of the clock, so only the bars that change are drawn again.
  const step = TICK_STEPS.find((size) => size * MOST_TICKS >= end - origin) ?? (end - origin) / MOST_TICKS;
  const steps = Math.ceil((end - origin) / step);
  const entry = stints.findLast(({ task }) => task.id === selected) ?? stints[0];
  return (
    <div className="timeline" role="listbox" aria-label="Attempts" onKeyDown={(key) => followArrows(key, 'option')}>
      <div className="axis" aria-hidden>
        {Array.from({ length: steps }, (_unused, index) => (
          <span key={index}>{duration(index * step)}</span>
        ))}
      </div>
      {lanes.map(([name, lane]) => (
        <div key={name} className="lane" role="group" aria-label={name}>
          <span className="ellipsis" title={name} aria-hidden>
            {name}
          </span>
          <div className="track" style={{ backgroundSize: `${100 / steps}% 100%` }}>
            {lane.map((stint) => (
              <Bar
                key={`${stint.number} ${stint.task.id}`}
                {...stint}
                origin={origin}
                span={steps * step}
                endedAt={stint.attempt.endedAt ?? now}
                selected={stint.task.id === selected}
                isEntry={stint === entry}
              />
            ))}
          </div>
        </div>
      ))}
    </div>
  );
}

interface BarProps extends Stint {
  origin: number;
  span: number;
  endedAt: number;
  selected: boolean;
  /** Tab stops here, and arrows reach the rest. */
  isEntry: boolean;
}

function outcomeOf({ task, attempt, number }: Stint): Standing {
  if (number === task.attempts.length && task.status !== 'retrying' && task.status !== 'pending')
    return standingOf(task);
  return attempt.error === undefined ? 'cancelled' : 'failed';
}

const Bar = memo(function Bar({ origin, span, endedAt, selected, isEntry, ...stint }: BarProps) {
  const actions = useRun();
  const { task, attempt, number } = stint;
  const outcome = outcomeOf(stint);
  const taken = Math.max(0, endedAt - attempt.startedAt);
  const label = `${task.id}, attempt ${number}, ${STANDINGS[outcome].label}, ${duration(taken)}`;
  const select = () => actions.set({ selected: task.id });
  return (
    <div
      className={`bar status-${outcome}`}
      role="option"
      aria-label={label}
      aria-selected={selected}
      tabIndex={isEntry ? 0 : -1}
      title={label}
      style={{ left: `${(100 * (attempt.startedAt - origin)) / span}%`, width: `${(100 * taken) / span}%` }}
      onFocus={select}
      onClick={select}
    >
      {taken / span > 0.04 && <span className="ellipsis">{task.id}</span>}
    </div>
  );
});
