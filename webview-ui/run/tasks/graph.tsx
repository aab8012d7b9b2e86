import { memo, useEffect, useRef, useState, type ReactNode } from 'react';
import type { TaskView } from '../../../src/teams/view';
import { followArrows } from '../../shared/arrows';
import { useRun } from '../run-context';
import { standingOf } from '../standing';
import { NODE, type Layout } from './layout';
import { captionOf, neverRan, spokenName } from './task-facts';
import { TaskName } from './task-name';

/** Smaller text could not be read, so a larger graph scrolls. */
const SMALLEST_ZOOM = 0.8;

interface GraphProps {
  layout: Layout;
  tasks: ReadonlyMap<string, TaskView>;
  selected?: string;
}

export function TaskGraph({ layout: { width, height, nodes, edges }, tasks, selected }: GraphProps): ReactNode {
  const canvas = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(Infinity);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setRoom(entry?.contentRect.width ?? Infinity));
    if (canvas.current) observer.observe(canvas.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    canvas.current?.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [selected]);
  const entry = tasks.has(selected ?? '') ? selected : nodes[0]?.id;
  return (
    <div className="canvas" ref={canvas}>
      <div
        className="graph"
        role="listbox"
        aria-label="Task graph"
        style={{ width, height, zoom: Math.max(SMALLEST_ZOOM, Math.min(1, (room - 1) / width)) }}
        onKeyDown={(event) => followArrows(event, 'option')}
      >
        <svg width={width} height={height} aria-hidden>
          <marker
            id="arrow"
            markerUnits="userSpaceOnUse"
            markerWidth="7"
            markerHeight="8"
            refX="6"
            refY="4"
            orient="auto"
          >
            <path d="M0,0.5 L7,4 L0,7.5 Z" />
          </marker>
          {edges.map(({ from, to, path }, index) => (
            <path key={index} d={path} className={from === selected || to === selected ? 'edge touched' : 'edge'} />
          ))}
        </svg>
        {nodes.map(({ id, x, y }) => {
          const task = tasks.get(id);
          return task && <Node key={id} {...{ task, x, y }} selected={id === selected} isEntry={id === entry} />;
        })}
      </div>
    </div>
  );
}

interface NodeProps {
  task: TaskView;
  x: number;
  y: number;
  selected: boolean;
  /** Tab stops here, and arrows reach the rest. */
  isEntry: boolean;
}

const Node = memo(function Node({ task, x, y, selected, isEntry }: NodeProps) {
  const actions = useRun();
  const select = () => actions.set({ selected: task.id });
  return (
    <div
      className={`node status-${standingOf(task)}${neverRan(task) ? ' never-ran' : ''}`}
      role="option"
      aria-description={task.dependsOn.length > 0 ? `Depends on ${task.dependsOn.join(', ')}` : undefined}
      aria-selected={selected}
      tabIndex={isEntry ? 0 : -1}
      title={`${spokenName(task)}\n${task.description.slice(0, 300)}`}
      style={{ left: x, top: y, ...NODE }}
      onFocus={select}
      onClick={select}
    >
      <TaskName task={task} />
      <span className="ellipsis dim small">{captionOf(task)}</span>
    </div>
  );
});
