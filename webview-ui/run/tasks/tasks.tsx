import { useMemo, useState, type ReactNode } from 'react';
import type { RunHead, TaskView } from '../../../src/teams/view';
import { IconButton } from '../../shared/icon';
import { standingOf, STANDINGS } from '../standing';
import { TaskGraph } from './graph';
import { layOut } from './layout';
import { TaskList } from './list';

interface TasksProps {
  run: RunHead;
  tasks: ReadonlyMap<string, TaskView>;
  plan: TaskView[];
  selected?: string;
}

function matches(task: TaskView, words: string[]): boolean {
  const { id, assignee, description } = task;
  const text =
    `${id} ${assignee ?? ''} ${STANDINGS[standingOf(task)].label} ${description.slice(0, 200)}`.toLowerCase();
  return words.every((word) => text.includes(word));
}

/** The graph, or a list where the user prefers one or the graph would be unreadable. */
export function Tasks({ run, tasks, plan, selected }: TasksProps): ReactNode {
  const layout = useMemo(() => layOut(plan), [plan]);
  const [prefersList, setPrefersList] = useState(false);
  const [filter, setFilter] = useState('');
  if (tasks.size === 0) {
    return (
      <p className="empty">
        {run.phase === 'planning' ? 'The coordinator is planning the tasks.' : 'No task was planned.'}
      </p>
    );
  }
  const graph = prefersList ? undefined : layout;
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const listed = () => [...tasks.values()].filter((task) => words.length === 0 || matches(task, words));
  return (
    <div className="tasks">
      <div className={graph ? 'toolbar floating' : 'toolbar'}>
        {!graph && (
          <input
            aria-label="Filter tasks"
            placeholder="Filter by id, agent, state or description"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
        )}
        {layout && (
          <IconButton
            icon={graph ? 'list-flat' : 'type-hierarchy-sub'}
            label={graph ? 'Show as List' : 'Show as Graph'}
            onClick={() => setPrefersList(!prefersList)}
          />
        )}
      </div>
      {graph ? (
        <TaskGraph layout={graph} {...{ tasks, selected }} />
      ) : (
        <TaskList tasks={listed()} selected={selected} />
      )}
    </div>
  );
}
