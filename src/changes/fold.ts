import type { Fold } from '../store/journal';
import { landingEvent, type LandingEvent } from './events';
import { addReview, choose, hasLost, rivalsOf } from './opinions/state';
import { isClosed, isInQueue, type Change, type Confinement, type LandingState } from './state';

/** How many closed changes the views are given. */
const RECENT = 10;

function enterGoal(change: Change, { byGoal }: LandingState): void {
  if (change.goal !== undefined && !byGoal.get(change.goal)?.push(change)) byGoal.set(change.goal, [change]);
}

function confine(
  change: Change,
  { agent, base }: Pick<Confinement, 'agent' | 'base'>,
  { byGoal, confinements }: LandingState,
): void {
  const { id, goal } = change;
  const confinement = (change.confinement ??= { id: goal ?? id, agent, change: id, base });
  if (goal === undefined || confinements.has(goal)) return;
  confinements.set(goal, confinement);
  for (const other of byGoal.get(goal) ?? []) other.confinement ??= confinement;
}

function noteActivity(change: Change, { changes, active, copies }: LandingState): void {
  change.isCleared &&= isClosed(change);
  if (change.copyOf !== undefined) copies[changes.has(change.id) ? 'add' : 'delete'](change);
  else active[change.isCleared ? 'delete' : 'add'](change);
}

type Apply<Kind> = (change: Change, event: LandingEvent & { kind: Kind }, state: LandingState) => void;

const appliers: { [Kind in LandingEvent['kind']]: Apply<Kind> } = {
  opened: (change, _event, state) => enterGoal(change, state),
  worktree: (change, { present }) => void Object.assign(change, { hasWorktree: present, isCleared: !present }),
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
    const former = state.byGoal.get(change.goal ?? '');
    former?.splice(former.indexOf(change), 1, structuredClone(change));
    const fresh = {
      status: 'empty',
      commit: undefined,
      undone: undefined,
      message: undefined,
      onto: change.base,
      after: [],
      warnings: [],
      reviews: [],
      rival: undefined,
      choice: undefined,
    };
    Object.assign(change, fresh, { goal, title, ref, land });
    enterGoal(change, state);
    // Its worktree still holds what its sandboxed agent has left there, and its base may hold the work of others.
    const { confinement } = change;
    change.confinement = state.confinements.get(goal);
    if (confinement) confine(change, confinement, state);
  },
  confined: (change, { agent }, state) => confine(change, { agent, base: change.onto }, state),
  retargeted: (change, { ref }) => void (change.ref = ref),
  caught_up(change, { onto, after = [] }) {
    const added = after.filter(({ id }) => !change.after.some((known) => known.id === id && !known.isStacked));
    const kept = change.after.filter(({ id }) => !added.some((work) => work.id === id));
    Object.assign(change, { onto, after: [...kept, ...added] });
  },
  warned: (change, { warning }) => void change.warnings.push(warning),
  status(change, { status: next, reason, feedback, verified = change.verified, isFree, isCutOff = false }) {
    // Only a new choice brings it back.
    if (hasLost(change)) return;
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
    if (next === 'working' && change.reviews.length > 0) change.isReviewAnswered = true;
    if (entersQueue) change.isFinished = true;
    Object.assign(change, { status: next, reason, verified, isCutOff, intent: undefined });
  },
  approved(change, { head = change.head, unlessHeld = false }) {
    Object.assign(change, { approval: { head, unlessHeld }, lapsedApproval: undefined });
  },
  intended: (change, event) => void (change.intent = event.move),
  moved(change, { commit: made, verified }, state) {
    const undone = change.intent?.undoes;
    const { head = change.head, tip, upTo, isBatch } = change.intent ?? {};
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
        ...(upTo && !isBatch && { upTo, from: tip }),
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
  reported: (change, { report }) => void (change.report = report),
  reviewed: (change, { review }) => addReview(change, review),
  chosen(change, { choice }, state) {
    choose(change, choice, state);
    for (const rival of rivalsOf(state, change)) if (state.changes.get(rival.id) === rival) noteActivity(rival, state);
  },
  forgotten: ({ id }, _event, state) => void state.changes.delete(id),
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
  const versions = new Set([change, ...(state.byGoal.get(goal ?? '') ?? [])]);
  for (const each of [...versions].filter((each) => each.id === change.id && each.goal === goal)) {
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
  initial: () => ({
    changes: new Map(),
    active: new Set(),
    copies: new Set(),
    recent: [],
    byGoal: new Map(),
    landings: [],
    confinements: new Map(),
  }),
  apply(state, event, at) {
    if (event.kind === 'opened') {
      const flags = {
        verified: false,
        hasWorktree: false,
        isCleared: false,
        isUnfit: false,
        wasRefused: false,
        isFinished: false,
      };
      const lists = { flags: [], holds: [], warnings: [], accepted: [], comments: [], reviews: [] };
      const { change } = event;
      const sources = [change.parent ?? change.copyOf ?? '', ...change.after.map(({ id }) => id)];
      const confinement =
        state.confinements.get(change.goal ?? '') ??
        sources.map((id) => state.changes.get(id)?.confinement).find(Boolean);
      state.changes.set(event.id, {
        ...change,
        number: state.changes.size - state.copies.size,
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
    if (event.kind === 'moved' && change.parent === undefined)
      state.recent = [...state.recent.filter((other) => other !== change), change].slice(-RECENT);
    noteActivity(change, state);
  },
};
