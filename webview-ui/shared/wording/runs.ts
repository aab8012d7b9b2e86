import type { RunPhase, RunSummary, TaskStatus } from '../../../src/teams/view';
import type { StateLook } from './agents';
import { count, spendText } from './figures';

export const PHASES: Record<RunPhase, StateLook> = {
  planning: { label: 'Planning', icon: 'loading', tone: 'info' },
  approval: { label: 'Needs approval', icon: 'checklist', tone: 'warning' },
  running: { label: 'Running', icon: 'loading', tone: 'info' },
  answering: { label: 'Writing the answer', icon: 'loading', tone: 'info' },
  completed: { label: 'Completed', icon: 'pass', tone: 'success' },
  failed: { label: 'Failed', icon: 'error', tone: 'error' },
  cancelled: { label: 'Cancelled', icon: 'circle-slash' },
  interrupted: { label: 'Interrupted', icon: 'debug-pause', tone: 'warning' },
  planned: { label: 'Planned', icon: 'checklist' },
};

export const STATUSES: Record<TaskStatus, StateLook> = {
  pending: { label: 'Pending', icon: 'circle-large' },
  running: { label: 'Running', icon: 'loading', tone: 'info' },
  retrying: { label: 'Retrying', icon: 'history', tone: 'warning' },
  completed: { label: 'Completed', icon: 'pass', tone: 'success' },
  failed: { label: 'Failed', icon: 'error', tone: 'error' },
  skipped: { label: 'Skipped', icon: 'debug-step-over' },
  cancelled: { label: 'Cancelled', icon: 'circle-slash' },
};

export function isActive({ endedAt }: RunSummary): boolean {
  return endedAt === undefined;
}

/** It ended with tasks undone, which `resume_run` would take up. */
export function isResumable({ phase, tasks }: RunSummary): boolean {
  return phase === 'interrupted' || ((phase === 'failed' || phase === 'cancelled') && tasks.total > 0);
}

/** Absent while there is no plan. */
export function progressText({ phase, tasks: { total, completed, failed } }: RunSummary): string | undefined {
  if (total === 0) return undefined;
  if (phase === 'approval' || phase === 'planned') return count(total, 'task');
  return `${completed.toLocaleString('en')}/${count(total, 'task')}${failed > 0 ? `, ${failed.toLocaleString('en')} failed` : ''}`;
}

export function runSpendText({ spend, costIsPartial }: RunSummary): string | undefined {
  const text = spendText(spend);
  return text !== undefined && costIsPartial && spend.costUsd !== undefined ? `${text}+` : text;
}
