import type { GoalStatus } from '../../../src/changes/goals/state';
import type { Check, Review } from '../../../src/forges/forge';
import type { StateLook } from './agents';

const GOALS: Record<GoalStatus, StateLook> = {
  working: { label: 'At work', icon: 'loading', tone: 'info' },
  'needs-you': { label: 'Needs you', icon: 'bell-dot', tone: 'warning' },
  ready: { label: 'Ready', icon: 'git-pull-request', tone: 'success' },
  'in-review': { label: 'In review', icon: 'git-pull-request', tone: 'info' },
  landed: { label: 'Landed', icon: 'git-merge', tone: 'success' },
  answered: { label: 'Answered', icon: 'comment' },
  failed: { label: 'Failed', icon: 'error', tone: 'error' },
  discarded: { label: 'Discarded', icon: 'git-pull-request-closed' },
};

export const CHECKS: Record<Check['state'], StateLook> = {
  pending: { label: 'Running', icon: 'circle-filled', tone: 'info' },
  passed: { label: 'Passed', icon: 'pass', tone: 'success' },
  failed: { label: 'Failed', icon: 'error', tone: 'error' },
  stopped: { label: 'Stopped', icon: 'circle-slash', tone: 'warning' },
};

export const REVIEWS: Record<Review['verdict'], StateLook> = {
  approved: { label: 'Approved', icon: 'check', tone: 'success' },
  'changes-requested': { label: 'Changes requested', icon: 'request-changes', tone: 'warning' },
};

export function goalLook({ status, verified }: { status: GoalStatus; verified: boolean }): StateLook {
  const look = GOALS[status];
  if (status !== 'ready' && status !== 'landed') return look;
  return {
    ...look,
    label: `${look.label}, ${verified ? 'verified' : 'unverified'}`,
    tone: verified ? look.tone : 'warning',
  };
}
