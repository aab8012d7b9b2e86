import type { TaskView } from '../../../src/team/view';
import { duration } from '../../shared/wording/figures';
import { STATUSES } from '../../shared/wording/runs';

/** It was decided without an attempt, as when a dependency failed. */
export function neverRan({ status, attempts }: TaskView): boolean {
  return status !== 'pending' && attempts.length === 0;
}

/** How long its last attempt took, once that has ended. */
export function timeTaken(task: TaskView): string | undefined {
  if (neverRan(task)) return 'did not run';
  const last = task.attempts.at(-1);
  return last?.endedAt === undefined ? undefined : duration(last.endedAt - last.startedAt);
}

/** The line under a task's id. */
export function captionOf(task: TaskView): string {
  const { assignee = 'Unassigned', attempts } = task;
  return [assignee, attempts.length > 1 ? `attempt ${attempts.length}` : timeTaken(task)].filter(Boolean).join(' · ');
}

export function spokenName({ id, status }: TaskView): string {
  return `${id}, ${STATUSES[status].label}`;
}
