import { useEffect, useId, useRef, type KeyboardEvent, type ReactNode } from 'react';
import { Virtuoso, type VirtuosoHandle } from 'react-virtuoso';
import type { TaskView } from '../../../src/teams/view';
import { useRun } from '../run-context';
import { captionOf } from './task-facts';
import { TaskName } from './task-name';

const ROW_HEIGHT = 26;

const STEPS: Record<string, number | undefined> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 20,
  PageUp: -20,
  End: Infinity,
  Home: -Infinity,
};

/** Only the rows in view exist, so the list keeps the keyboard and points at the selected one. */
export function TaskList({ tasks, selected }: { tasks: TaskView[]; selected?: string }): ReactNode {
  const actions = useRun();
  const list = useRef<VirtuosoHandle>(null);
  const prefix = useId();
  const place = tasks.findIndex(({ id }) => id === selected);
  useEffect(() => {
    if (place >= 0) list.current?.scrollIntoView({ index: place });
  }, [place]);
  const move = (event: KeyboardEvent) => {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    actions.set({ selected: tasks[Math.max(0, Math.min(tasks.length - 1, place + step))]?.id });
  };
  if (tasks.length === 0) return <p className="empty">No task matches.</p>;
  return (
    <Virtuoso
      ref={list}
      className="task-list"
      role="listbox"
      aria-label="Task list"
      aria-activedescendant={place >= 0 ? prefix + String(place) : undefined}
      onKeyDown={move}
      data={tasks}
      fixedItemHeight={ROW_HEIGHT}
      computeItemKey={(_index, { id }) => id}
      itemContent={(index, task) => (
        <div
          id={prefix + String(index)}
          className="task-row"
          role="option"
          aria-selected={index === place}
          aria-posinset={index + 1}
          aria-setsize={tasks.length}
          style={{ height: ROW_HEIGHT }}
          onClick={() => actions.set({ selected: task.id })}
        >
          <TaskName task={task} />
          <span className="ellipsis dim summary">{task.description.slice(0, 200)}</span>
          <span className="ellipsis dim small">{captionOf(task)}</span>
        </div>
      )}
    />
  );
}
