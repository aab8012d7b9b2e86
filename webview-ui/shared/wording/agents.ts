import type { AgentView, Health, Hold } from '../../../src/agents/view';
import { timeOfDay } from './figures';

export type Tone = 'info' | 'warning' | 'error' | 'success';

export interface StateLook {
  label: string;
  icon: string;
  tone?: Tone;
}

export const EA_TITLE = 'Executive assistant';
export const NEEDS_PERMISSION = 'Needs permission';

export const ASKING: StateLook = { label: NEEDS_PERMISSION, icon: 'shield', tone: 'warning' };

type Place = Pick<AgentView, 'parent' | 'ownThread'>;

/** Whether it is an EA's root or the agent of one of its threads, and so no worker. */
export function isEa({ parent, ownThread }: Place): boolean {
  return parent === undefined || ownThread !== undefined;
}

export function titleOf(agent: Place & Pick<AgentView, 'name' | 'title' | 'threadTitle'>): string {
  if (agent.ownThread !== undefined) return agent.threadTitle === undefined ? 'New goal' : `EA: ${agent.threadTitle}`;
  return agent.parent === undefined ? (agent.title ?? EA_TITLE) : agent.name;
}

/** Names are unique only under one EA, so among several a worker's has its EA's after it. */
export function fullTitleOf(agents: ReadonlyMap<number, AgentView>, agent: AgentView): string {
  const ea = [...agents.values()].find(({ parent, ea }) => parent === undefined && ea === agent.ea);
  return ea?.title === undefined || ea.key === agent.key ? titleOf(agent) : `${titleOf(agent)} (${ea.title})`;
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

const HOLDS: Record<Hold['kind'], StateLook & { remedy: string }> = {
  missing: { label: 'Not installed', icon: 'cloud-download', tone: 'warning', remedy: 'Install' },
  'sign-in': { label: 'Needs sign-in', icon: 'account', tone: 'warning', remedy: 'Sign In' },
  crashed: { label: 'Crashed', icon: 'error', tone: 'error', remedy: 'Retry' },
  failed: { label: 'Failed', icon: 'error', tone: 'error', remedy: 'Retry' },
  limited: { ...HEALTH.limited, remedy: 'Try Now' },
  interrupted: { label: 'Interrupted', icon: 'debug-pause', tone: 'warning', remedy: 'Resume' },
  paused: { label: 'Paused', icon: 'debug-pause', tone: 'warning', remedy: 'Resume' },
};

const BLOCKED: Record<'budget' | 'settings', StateLook> = {
  budget: { label: 'Out of budget', icon: 'debug-pause', tone: 'warning' },
  settings: { label: 'Blocked by settings', icon: 'debug-pause', tone: 'warning' },
};

type Condition = Pick<
  AgentView,
  'killed' | 'signingIn' | 'hold' | 'blockedBy' | 'delegating' | 'health' | 'quietSince' | 'symptom' | 'isRemote'
>;

/** There is nothing to install: it lacks a choice, such as a backend or a model. */
function isUnset(hold: Hold): boolean {
  return hold.kind === 'missing' && !hold.install && !hold.url;
}

export function holdLook(hold: Hold): StateLook {
  if (hold.kind === 'limited') {
    const { resetsAt, retryAt, fallback } = hold;
    const cause = hold.isOutage ? 'Service unavailable' : HOLDS.limited.label;
    const when = resetsAt === undefined ? `, tries again at ${timeOfDay(retryAt)}` : ` until ${timeOfDay(resetsAt)}`;
    return { ...HOLDS.limited, label: fallback === undefined ? cause + when : cause };
  }
  return isUnset(hold) ? { label: 'Not set up', icon: 'gear', tone: 'warning' } : HOLDS[hold.kind];
}

/** It has a problem that no button can fix, so a person has to look. */
export function isAiling({ killed, hold, health }: Condition): boolean {
  return !killed && (health === 'stuck' || (health === 'error' && !hold));
}

/** The detail that does not fit into a state's label. */
export function healthNotes({ killed, hold, health, quietSince, symptom }: Condition): string[] {
  if (killed) return [];
  return [
    symptom ?? [],
    quietSince === undefined ? [] : `No sign of life since ${timeOfDay(quietSince)}.`,
    health === 'parked' && !hold ? 'Parked: its process has ended, and the next mail wakes it.' : [],
  ].flat();
}

export function stateOf(view: Condition): StateLook {
  if (view.killed) return { label: 'Ended', icon: 'dash' };
  if (view.signingIn) return { label: 'Signing in', icon: 'loading', tone: 'info' };
  if (view.hold) return holdLook(view.hold);
  if (view.blockedBy) return BLOCKED[view.blockedBy];
  if (isAiling(view)) return HEALTH[view.health];
  if (view.health === 'running' && view.quietSince !== undefined)
    return { label: 'Quiet', icon: 'ellipsis', tone: 'info' };
  if (view.isRemote && view.health === 'queued') return { ...HEALTH.queued, label: 'Waiting for a runner' };
  if (view.delegating) return { label: 'Waiting for workers', icon: 'organization', tone: 'info' };
  return HEALTH[view.health];
}

/** "Codex", or "Codex on build-1" for an agent whose turn a runner has. */
export function backendText({ backendLabel, runner }: Pick<AgentView, 'backendLabel' | 'runner'>): string | undefined {
  return runner === undefined ? backendLabel : `${backendLabel ?? 'It runs'} on ${runner}`;
}

/** The label of the one button that helps. */
export function remedyFor(hold: Hold): string {
  const [only, ...others] = hold.kind === 'sign-in' ? hold.methods : [];
  if (only?.id.startsWith('api-key:') && others.length === 0) return only.name;
  return isUnset(hold) ? 'Choose Agent' : HOLDS[hold.kind].remedy;
}

/** Whether a new message in the chat takes the place of those that failed. After a mere wait, it adds to them. */
export function isReplacedByNext(hold: Hold | undefined): boolean {
  return hold !== undefined && ['missing', 'sign-in', 'crashed', 'failed'].includes(hold.kind);
}

/** An EA whose modes and models are not known yet. It is started to ask for them when somebody wants to choose. */
export function mayOffer(view: Place & Pick<AgentView, 'hasOffered' | 'inTerminal'>): boolean {
  return isEa(view) && !view.hasOffered && !view.inTerminal;
}
