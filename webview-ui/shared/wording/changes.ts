import type { ChangeStatus, ChangeView, Review } from '../../../src/changes/view';
import type { StateLook } from './agents';

const CHANGES: Record<ChangeStatus, StateLook> = {
  working: { label: 'In progress', icon: 'edit' },
  queued: { label: 'In the merge queue', icon: 'watch', tone: 'info' },
  verifying: { label: 'Verifying', icon: 'loading', tone: 'info' },
  returned: { label: 'Back with its author', icon: 'reply', tone: 'info' },
  pending: { label: 'Needs review', icon: 'git-pull-request', tone: 'warning' },
  blocked: { label: 'Cannot land yet', icon: 'debug-pause', tone: 'warning' },
  failed: { label: 'Did not land', icon: 'error', tone: 'error' },
  stopped: { label: 'Unfinished', icon: 'git-pull-request-draft' },
  landed: { label: 'Landed', icon: 'git-merge', tone: 'success' },
  empty: { label: 'No change', icon: 'dash' },
  undone: { label: 'Undone', icon: 'discard' },
  discarded: { label: 'Discarded', icon: 'git-pull-request-closed' },
};

const PUSHED: StateLook = { label: 'In the pull request', icon: 'git-pull-request', tone: 'success' };

export function changeLook(change: Pick<ChangeView, 'status' | 'verified'> & Partial<ChangeView>): StateLook {
  const { status, verified, changedTests, held } = change;
  const look = status === 'landed' && change.isForPull ? PUSHED : CHANGES[status];
  if (isSpare(change)) return { ...look, label: 'Not chosen' };
  if (status === 'verifying' && change.reason !== undefined) return { ...look, label: 'Waits for an opinion' };
  if (status === 'failed' && change.review?.isCurrent && change.review.verdict === 'objected')
    return { label: 'Disputed by its reviewer', icon: 'request-changes', tone: 'warning' };
  if ((status === 'blocked' || status === 'stopped') && held !== undefined)
    return { ...CHANGES.blocked, label: 'Held for you' };
  if (status !== 'pending' && status !== 'landed') return look;
  const checked = verified ? `verified${changedTests ? ', with changed tests' : ''}` : 'unverified';
  return { ...look, label: `${look.label}, ${checked}` };
}

/** Whether it is an attempt that the user could pick in place of the chosen one. */
export function isSpare({ status, files, choice }: Partial<ChangeView>): boolean {
  return status === 'discarded' && choice !== undefined && files !== 0;
}

export const VERDICT_LOOKS: Record<Review['verdict'], Omit<StateLook, 'label'>> = {
  approved: { icon: 'comment-discussion', tone: 'success' },
  objected: { icon: 'request-changes', tone: 'warning' },
  none: { icon: 'question', tone: 'warning' },
};

/** Whether the next step is the user's. */
export function awaitsUser({ status, held }: Pick<ChangeView, 'status' | 'held'>): boolean {
  return ['pending', 'blocked', 'failed'].includes(status) || (status === 'stopped' && held !== undefined);
}

/** Whether nobody is at work on it, and it has not landed. */
export function isAtRest(change: { status: ChangeStatus }): boolean {
  return awaitsUser(change) || change.status === 'stopped';
}

/** Whether it is being verified, or waits to land. */
export function isLanding({ status }: { status: ChangeStatus }): boolean {
  return status === 'queued' || status === 'verifying' || status === 'blocked';
}

export function clashText({ conflicts }: ChangeView): string {
  return conflicts
    .map(({ agent, files }) => `It conflicts with ${agent} in ${files.slice(0, 5).join(', ')}.`)
    .join(' ');
}
