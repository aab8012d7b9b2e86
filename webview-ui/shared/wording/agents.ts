import type { AgentView, Health, Hold } from '../../../src/org/view';

export type Tone = 'info' | 'warning' | 'error' | 'success';

export interface StateLook {
  label: string;
  icon: string;
  tone?: Tone;
}

export const EA_TITLE = 'Executive assistant';
export const NEEDS_PERMISSION = 'Needs permission';

export function titleOf({ parent, name }: Pick<AgentView, 'parent' | 'name'>): string {
  return parent === undefined ? EA_TITLE : name;
}

const HEALTH: Record<Health, StateLook> = {
  queued: { label: 'Queued', icon: 'watch' },
  starting: { label: 'Starting', icon: 'loading', tone: 'info' },
  running: { label: 'Working', icon: 'loading', tone: 'info' },
  idle: { label: 'Idle', icon: 'circle-large' },
  waiting: { label: 'Needs you', icon: 'bell-dot', tone: 'warning' },
  stuck: { label: 'Stuck', icon: 'warning', tone: 'warning' },
  limited: { label: 'Rate limited', icon: 'watch', tone: 'warning' },
  error: { label: 'Error', icon: 'error', tone: 'error' },
  parked: { label: 'Idle', icon: 'circle-large' },
};

export const HOLDS: Record<Hold['kind'], StateLook & { remedy: string }> = {
  missing: { label: 'Not installed', icon: 'cloud-download', tone: 'warning', remedy: 'Install' },
  'sign-in': { label: 'Needs sign-in', icon: 'account', tone: 'warning', remedy: 'Sign In' },
  crashed: { label: 'Crashed', icon: 'error', tone: 'error', remedy: 'Retry' },
  failed: { label: 'Failed', icon: 'error', tone: 'error', remedy: 'Retry' },
  interrupted: { label: 'Interrupted', icon: 'debug-pause', tone: 'warning', remedy: 'Resume' },
  paused: { label: 'Paused', icon: 'debug-pause', tone: 'warning', remedy: 'Resume' },
};

export function stateOf(view: Pick<AgentView, 'killed' | 'signingIn' | 'hold' | 'delegating' | 'health'>): StateLook {
  if (view.killed) return { label: 'Ended', icon: 'circle-slash' };
  if (view.signingIn) return { label: 'Signing in', icon: 'loading', tone: 'info' };
  if (view.hold) return HOLDS[view.hold.kind];
  if (view.delegating) return { label: 'Waiting for workers', icon: 'organization', tone: 'info' };
  return HEALTH[view.health];
}

/** The label of the one button that helps. */
export function remedyFor(hold: Hold): string {
  return hold.kind === 'missing' && !hold.install && !hold.url ? 'Choose Agent' : HOLDS[hold.kind].remedy;
}
