import type { LandingSettings } from '../config/landing';
import type { Fold } from '../store/journal';
import {
  landingEvent,
  type ChangeStatus,
  type Intent,
  type LandingEvent,
  type OldTestsFailure,
  type Opening,
  type ReviewComment,
} from './events';

/** The work of one worker or one task: a branch, and a worktree while it is needed. */
export interface Change extends Opening {
  status: ChangeStatus;
  /** Epoch milliseconds of its last change of status. */
  at: number;
  /** Why it is blocked or has failed. */
  reason?: string;
  feedback?: string;
  /** The retries that it has used in a row. */
  returns: number;
  /** Its author ran out of tokens, requests or budget, so its files may be half written. */
  isCutOff: boolean;
  /** The commit message that its author, or the user, has written. */
  message?: string;
  isUsersMessage?: boolean;
  hooked?: { head: string; draft: string; message: string };
  /** Its last sealed commit. */
  head: string;
  /** All that is in `head` and is not its own work. */
  base: string;
  files: number;
  /** `head` has passed `verify`. */
  verified: boolean;
  flags: string[];
  /** The flags that keep it from landing unless a person names it. */
  holds: string[];
  /** It adds something, such as a secret, that its author should take out. */
  isUnfit: boolean;
  /** It has gone back to its author for that once. */
  wasRefused: boolean;
  /** `head` passes only with its changes to the tests. */
  oldTests?: OldTestsFailure;
  /** Says where its files that git does not commit are kept. */
  kept?: string;
  /** Its author has finished it, and has not taken it up again. */
  isFinished: boolean;
  warnings: string[];
  hasWorktree: boolean;
  /** The commit that the user has said may land. */
  approval?: { head: string; unlessHeld: boolean };
  /** The commit whose approval was ended by an edit that the user has not seen. */
  lapsedApproval?: string;
  intent?: Intent;
  /** The commit that it last landed with. */
  commit?: string;
  /** The commits of its landings that were undone since it last landed, oldest first. */
  undone?: string[];
  /** Not counting the landings that were undone. */
  timesLanded: number;
  accepted: string[];
  comments: ReviewComment[];
  /** Its worktree may hold code that a sandboxed agent wrote. */
  confinement?: Confinement;
}

/** The changes of a goal build on each other, so from its first sandboxed agent on, all of them share one of these. */
export interface Confinement {
  /** The goal's, or the change's if that has no goal. */
  id: string;
  /** That agent's key, and its change. */
  agent: number;
  change: string;
  /** A commit from before that agent's work. */
  base: string;
}

export interface Landing {
  change: string;
  commit: string;
  /** These two are as the change had them then. */
  goal?: string;
  ref: string;
  /** The same for the changes that landed together, as one goal. */
  upTo?: string;
}

export interface LandingState {
  /** Oldest first. */
  changes: Map<string, Change>;
  /** Those on the user's branches that were not undone, oldest first. */
  landings: Landing[];
  /** By goal. */
  confinements: Map<string, Confinement>;
  /** Changes as they were when they left one goal for another. */
  former: Change[];
}

export interface Rules {
  setup: string;
  /** Every line must pass. */
  verify: string[];
  land: LandingSettings['land'];
  copy: string[];
  /** With this, the commands run in a sandbox. */
  confinement?: Confinement;
}

/** Worked out at each use, so that changed settings count for work under way. */
export function rulesOf(
  change: Pick<Change, 'rules' | 'byAgent' | 'land' | 'confinement'>,
  settings: LandingSettings,
): Rules {
  const { rules = {}, byAgent, land: usual = settings.land } = change;
  const { setup = settings.setup, verify = settings.verify, land = usual, copy = settings.copy } = rules;
  const lines = byAgent ? [...new Set([settings.verify, verify])] : [verify];
  return {
    setup: setup.trim(),
    verify: lines.filter((line) => line.trim() !== ''),
    // An agent can only ask for a review that the user has not asked for.
    land: byAgent && !(usual === 'auto' && land === 'review') ? usual : land,
    copy,
    confinement: change.confinement,
  };
}

/** Where the branches of changes lie. Git cannot use the first in a repository that has a branch of that name. */
export const BRANCH_FOLDERS = ['cadre', 'cadre-changes'] as const;

export function branchOf({ id, branch }: Pick<Change, 'id' | 'branch'>): string {
  return branch ?? `${BRANCH_FOLDERS[0]}/${id}`;
}

/** All that a reviewer should know, the weightiest first. */
export function allFlags({ oldTests, flags, warnings }: Change): string[] {
  return [...(oldTests ? [oldTests.flag] : []), ...flags, ...warnings];
}

/** Why it lands only if a person names it. */
export function holdOf({ oldTests, holds, parent, isCutOff, reason }: Change): string | undefined {
  if (isCutOff) return reason;
  const reasons = parent === undefined ? [...(oldTests?.isHeld ? [oldTests.flag] : []), ...holds] : [];
  return reasons.length > 0 ? reasons.join(' ') : undefined;
}

/** Whether the user has chosen to land this very change, whatever holds it. */
export function isNamed({ approval }: Change): boolean {
  return approval !== undefined && !approval.unlessHeld;
}

/** Whether, as last sealed, it has anything that its target lacks. */
export function hasWork({ head, base, files }: Change): boolean {
  return head !== base && files > 0;
}

/** For a change that has no work left. */
export function restingStatus(change: Change): ChangeStatus {
  return change.commit === undefined ? 'empty' : 'landed';
}

/** Whether it waits for its turn in the merge queue, or has it. */
export function isInQueue({ status }: Pick<Change, 'status'>): boolean {
  return status === 'queued' || status === 'verifying';
}

/** Whether nothing of it is left to land. */
export function isClosed({ status }: Pick<Change, 'status'>): boolean {
  return status === 'landed' || status === 'empty' || status === 'undone' || status === 'discarded';
}

function confine(change: Change, agent: number, { changes, confinements }: LandingState): void {
  const { id, goal, onto: base } = change;
  const confinement = (change.confinement ??= { id: goal ?? id, agent, change: id, base });
  if (goal === undefined || confinements.has(goal)) return;
  confinements.set(goal, confinement);
  for (const other of changes.values()) if (other.goal === goal) other.confinement ??= confinement;
}

type Apply<Kind> = (change: Change, event: LandingEvent & { kind: Kind }, state: LandingState) => void;

const appliers: { [Kind in LandingEvent['kind']]: Apply<Kind> } = {
  opened: () => undefined,
  worktree: (change, { present }) => void (change.hasWorktree = present),
  sealed(
    change,
    { head, base, files, flags, needsPerson, holds = needsPerson ? flags.slice(0, 1) : [], isUnfit = false },
  ) {
    if (head !== change.head) Object.assign(change, { verified: false, oldTests: undefined });
    if (change.approval && change.approval.head !== head)
      Object.assign(change, { lapsedApproval: change.approval.head, approval: undefined });
    Object.assign(change, { head, base, files, flags, holds, isUnfit });
  },
  old_tests_run: (change, { failure }) => void (change.oldTests = failure),
  kept: (change, { text }) => void (change.kept = text),
  described(change, { message, byUser }) {
    if (byUser || change.commitMessage === undefined) Object.assign(change, { message, isUsersMessage: byUser });
  },
  hooked: (change, { head, draft, message }) => void (change.hooked = { head, draft, message }),
  regrouped(change, { goal, title, ref, land }, state) {
    state.former.push(structuredClone(change));
    const fresh = {
      status: 'empty',
      commit: undefined,
      undone: undefined,
      message: undefined,
      onto: change.base,
      after: [],
      warnings: [],
    };
    Object.assign(change, fresh, { goal, title, ref, land });
    // Its worktree still holds what its sandboxed agent has left there.
    const { agent } = change.confinement ?? {};
    change.confinement = state.confinements.get(goal);
    if (agent !== undefined) confine(change, agent, state);
  },
  confined: (change, { agent }, state) => confine(change, agent, state),
  retargeted: (change, { ref }) => void (change.ref = ref),
  caught_up(change, { onto, after = [] }) {
    const added = after.filter(({ id }) => !change.after.some((known) => known.id === id && !known.isStacked));
    const kept = change.after.filter(({ id }) => !added.some((work) => work.id === id));
    Object.assign(change, { onto, after: [...kept, ...added] });
  },
  warned: (change, { warning }) => void change.warnings.push(warning),
  status(change, { status: next, reason, feedback, verified = change.verified, isFree, isCutOff = false }) {
    const entersQueue = isInQueue({ status: next });
    const isUnderWay = next === 'working' || entersQueue;
    if (next === 'returned') change.returns += reason === undefined || isFree ? 0 : 1;
    else if (!isUnderWay) change.returns = 0;
    // Feedback lasts until its author has had a whole turn on it, after which the change is offered again.
    if (next !== 'working' && next !== 'stopped') change.feedback = feedback;
    if (!entersQueue && next !== 'blocked') change.approval = undefined;
    if (next === 'returned' && change.isUnfit) change.wasRefused = true;
    if (next === 'working' || next === 'returned')
      Object.assign(change, { isFinished: false, lapsedApproval: undefined });
    if (entersQueue) change.isFinished = true;
    Object.assign(change, { status: next, reason, verified, isCutOff, intent: undefined });
  },
  approved(change, { head = change.head, unlessHeld = false }) {
    Object.assign(change, { approval: { head, unlessHeld }, lapsedApproval: undefined });
  },
  intended: (change, event) => void (change.intent = event.move),
  moved(change, { commit: made, verified }, state) {
    const undone = change.intent?.undoes;
    const { head = change.head, upTo } = change.intent ?? {};
    change.intent = undefined;
    if (undone !== undefined) {
      for (const landed of [undone].flat()) forgetLanding(change, landed, state);
      return;
    }
    change.timesLanded++;
    if (made !== undefined && change.parent === undefined)
      state.landings.push({
        change: change.id,
        commit: made,
        goal: change.goal,
        ref: change.ref,
        ...(upTo && { upTo }),
      });
    const fresh = {
      reason: undefined,
      feedback: undefined,
      returns: 0,
      accepted: [],
      comments: [],
      message: undefined,
      hooked: undefined,
      undone: undefined,
    };
    const undecided = { approval: undefined, lapsedApproval: undefined, wasRefused: false };
    Object.assign(change, fresh, undecided, {
      status: 'landed',
      verified,
      commit: made ?? head,
      base: head,
      onto: head,
    });
  },
  accepted(change, { hunks, accepted }) {
    const changed = new Set(hunks);
    change.accepted = [...change.accepted.filter((hunk) => !changed.has(hunk)), ...(accepted ? changed : [])];
  },
  commented: (change, { comment }) => void change.comments.push(comment),
  uncommented(change, { comments }) {
    change.comments = change.comments.filter((comment) => !comments.includes(comment.id));
  },
};

function forgetLanding(change: Change, landed: string, state: LandingState): void {
  const goal = state.landings.find(({ commit }) => commit === landed)?.goal;
  state.landings = state.landings.filter(({ commit }) => commit !== landed);
  change.timesLanded--;
  for (const each of [change, ...state.former].filter((each) => each.id === change.id && each.goal === goal)) {
    each.undone = [landed, ...(each.undone ?? [])];
    if (each.commit === landed) each.commit = undefined;
    if (each.status === 'landed') each.status = 'undone';
  }
}

function applyChange<Kind extends LandingEvent['kind']>(
  change: Change,
  kind: Kind,
  event: LandingEvent & { kind: Kind },
  state: LandingState,
): void {
  appliers[kind](change, event, state);
}

export const landingFold: Fold<LandingState, LandingEvent> = {
  name: 'landing',
  event: landingEvent,
  initial: () => ({ changes: new Map(), landings: [], former: [], confinements: new Map() }),
  apply(state, event, at) {
    if (event.kind === 'opened') {
      const flags = { verified: false, hasWorktree: false, isUnfit: false, wasRefused: false, isFinished: false };
      const lists = { flags: [], holds: [], warnings: [], accepted: [], comments: [] };
      const { change } = event;
      const confinement =
        state.confinements.get(change.goal ?? '') ?? state.changes.get(change.parent ?? '')?.confinement;
      state.changes.set(event.id, {
        ...change,
        ...flags,
        ...lists,
        status: 'working',
        at,
        returns: 0,
        timesLanded: 0,
        isCutOff: false,
        head: change.start,
        base: change.start,
        files: 0,
        ...(confinement && { confinement }),
      });
    }
    const change = state.changes.get(event.id);
    if (!change) return;
    applyChange(change, event.kind, event, state);
    if (event.kind === 'status' || event.kind === 'moved') change.at = at;
  },
};
