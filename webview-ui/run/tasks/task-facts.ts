import type { ChangeStatus } from '../../../src/changes/view';
import type { TaskView } from '../../../src/teams/view';
import { duration } from '../../shared/wording/figures';
import { standingOf, STANDINGS } from '../standing';

const LANDING_STEPS: Partial<Record<ChangeStatus, string>> = {
  queued: 'in the queue',
  verifying: 'verifying',
  pending: 'to review',
  blocked: 'cannot land yet',
  landed: 'landed',
  discarded: 'discarded',
  undone: 'undone',
};

/** It was decided without an attempt, as when a dependency failed. */
export function neverRan({ status, attempts }: TaskView): boolean {
  return status !== 'pending' && attempts.length === 0;
}

/** How long its last attempt took, once that has ended. */
export function timeTaken(task: TaskView): string | undefined {
  if (neverRan(task)) return 'did not run';
  const last = task.status === 'pending' ? undefined : task.attempts.at(-1);
  return last?.endedAt === undefined ? undefined : duration(last.endedAt - last.startedAt);
}

/** The line under a task's id. */
export function captionOf(task: TaskView): string {
  const { assignee = 'Unassigned', attempts } = task;
  const step = task.landing && LANDING_STEPS[task.landing.status];
  return [assignee, step ?? (attempts.length > 1 ? `attempt ${attempts.length}` : timeTaken(task))]
    .filter(Boolean)
    .join(' · ');
}

export function spokenName(task: TaskView): string {
  return `${task.id}, ${STANDINGS[standingOf(task)].label}`;
}
