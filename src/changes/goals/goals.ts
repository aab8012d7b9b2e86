import type { Ledger } from '../../store/journal';
import { Emitter } from '../../system/emitter';
import { headAndTail } from '../../system/excerpt';
import { newId } from '../ids';
import { isInReview } from '../pulls/state';
import type { LandingServices } from '../services';
import { isClosed, type Change, type LandingState } from '../state';
import { goalsFold, threadKey, type Goal, type GoalEvent, type GoalsState } from './state';

/** What is kept of a request or an answer. The chat has all of it. */
export const TEXT_KEPT = 4000;

/** A folder's goals, and which thread or run each belongs to. */
export class Goals {
  /** Emits at once, before the event is on disk. */
  readonly onChange = new Emitter<GoalEvent>();
  private readonly ledger: Ledger<GoalsState, GoalEvent>;

  constructor(
    private readonly services: Pick<LandingServices, 'ledger' | 'onError'>,
    private readonly landing: LandingState,
  ) {
    this.ledger = services.ledger(goalsFold);
  }

  /** Oldest first. */
  get all(): Goal[] {
    return [...this.ledger.state.goals.values()];
  }

  find(id: string | undefined): Goal | undefined {
    return id === undefined ? undefined : this.ledger.state.goals.get(id);
  }

  ofRun(run: string | undefined): Goal | undefined {
    return this.find(this.ledger.state.runs.get(run ?? ''));
  }

  latestOn(ea: number, thread: string): Goal | undefined {
    const goal = this.find(this.ledger.state.threads.get(threadKey(ea, thread)));
    return goal?.thread === thread ? goal : undefined;
  }

  /** Those that are for the user's branch, oldest first. One that merges into its parent's is part of that. */
  changesOf({ id }: Goal): Change[] {
    return this.landing.byGoal.get(id)?.filter(({ parent }) => parent === undefined) ?? [];
  }

  /** The open changes that were to merge into the worktree of another, which has not been given up. */
  unmergedOf({ id }: Goal): Change[] {
    const { changes, byGoal } = this.landing;
    const isWanted = ({ parent }: Change): boolean =>
      parent !== undefined && changes.get(parent)?.status !== 'discarded';
    return byGoal.get(id)?.filter((change) => !isClosed(change) && isWanted(change)) ?? [];
  }

  /** Whether it had work, and all of that was landed or discarded. One with a pull request lasts as long as that does. */
  isOver(goal: Goal): boolean {
    const changes = this.changesOf(goal);
    return !isInReview(goal.pull) && changes.every(isClosed) && changes.some(({ status }) => status !== 'empty');
  }

  /** Its id is made from `words`. */
  open(words: string, origin: Pick<Goal, 'ea' | 'thread' | 'run'>): Goal {
    const { goals } = this.ledger.state;
    const stem = words.trim().split(/\s+/, 4).join(' ');
    const id = newId(stem, (candidate) => goals.has(candidate) || this.landing.changes.has(candidate));
    this.note({ kind: 'opened', id, ...origin });
    const goal = goals.get(id);
    if (!goal) throw new Error('The goal cannot be stored.');
    return goal;
  }

  /** The goal that a new request on a thread is for: the one that is going on there, or else a new one. */
  current(ea: number, thread: string, words: string): Goal {
    const latest = this.latestOn(ea, thread);
    return latest && !this.isOver(latest) ? latest : this.open(words, { ea, thread });
  }

  ask(goal: Goal, text: string): Goal {
    this.note({ kind: 'asked', id: goal.id, text: headAndTail(text, TEXT_KEPT) });
    return goal;
  }

  async record(event: GoalEvent): Promise<void> {
    const recorded = this.ledger.record(event);
    this.onChange.emit(event);
    await recorded;
  }

  /** Records an event that nobody waits for. */
  note(event: GoalEvent): void {
    this.record(event).catch((error: unknown) => this.services.onError(error));
  }
}
