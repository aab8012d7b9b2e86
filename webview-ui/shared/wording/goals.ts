import type { GoalStatus } from '../../../src/changes/goals/state';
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

export function goalLook({ status, verified }: { status: GoalStatus; verified: boolean }): StateLook {
  const look = GOALS[status];
  if (status !== 'ready' && status !== 'landed') return look;
  return {
    ...look,
    label: `${look.label}, ${verified ? 'verified' : 'unverified'}`,
    tone: verified ? look.tone : 'warning',
  };
}
