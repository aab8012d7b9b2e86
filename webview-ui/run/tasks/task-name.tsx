import type { ReactNode } from 'react';
import type { TaskView } from '../../../src/teams/view';
import { Icon } from '../../shared/icon';
import { standingOf, STANDINGS } from '../standing';
import { spokenName } from './task-facts';

/** A task's status and id, as they are seen and as they are read out. */
export function TaskName({ task }: { task: TaskView }): ReactNode {
  const { icon, tone } = STANDINGS[standingOf(task)];
  return (
    <>
      <Icon name={icon} tone={tone} />
      <span className="ellipsis task-id" aria-hidden>
        {task.id}
      </span>
      <span className="screen-reader-only">{spokenName(task)},</span>
    </>
  );
}
