import path from 'node:path';
import type { LandingSettings } from '../config/landing';
import { Refusal } from '../operations/refusal';
import type { Ledger } from '../store/journal';
import { sharedController } from '../system/abort';
import { Emitter } from '../system/emitter';
import { headAndTail } from '../system/excerpt';
import { isInside } from '../system/paths';
import { didYouMean } from '../system/suggest';
import { refOf } from './checkout';
import { styleOf, type CommitStyle } from './commits/style';
import { Confiner } from './confiner';
import { ConflictDetector } from './conflict-detector';
import type { LandingEvent, Origin } from './events';
import { landingFold } from './fold';
import { branchOfGoal } from './goals/branch';
import { Goals } from './goals/goals';
import { belongsOnBranch } from './goals/membership';
import type { Goal, Target } from './goals/state';
import { branchFolder } from './goals/target';
import { newId } from './ids';
import { expireKeptFiles } from './kept-files';
import { removeCopy } from './opinions/copy';
import { rivalsOf } from './opinions/state';
import { claimWorktrees, worktreesIn } from './owner';
import { freePort } from './ports';
import { MergeQueue } from './queue/queue';
import { Turns } from './queue/turns';
import { recoverLanding, wasCutOff } from './recovery';
import { Repairs } from './repairs';
import { branchName, findRepository, type Repository } from './repository';
import type { LandingServices } from './services';
import type { RemoteTests, Shared } from './shared';
import { leftOut, startingPoint } from './starting-point';
import { branchOf, rulesOf, type Change, type LandingState } from './state';
import { Unsaved } from './unsaved';
import { CANCELLED, Obstacle } from './verdict';
import { Verifier, type Failure } from './verifier';
import type { BrokenBase } from './view';
import { ChangeWorkspace } from './workspace';
import { Worktree } from './worktree';

/** Views hear of the queue at most this often. */
const QUEUE_NEWS_MS = 300;
const FLAKY_EVIDENCE = 1000;

/** A folder's changes: the work that agents do in worktrees, from its start until it has landed. */
export class Changes {
  /** Emits at once, before the event is on disk. */
  readonly onChange = new Emitter<Change>();
  /** Something that the user should hear of, met in the work on this change. */
  readonly onNotice = new Emitter<{ change: Change; text: string }>();
  /** The queue has changed, or its command has printed something. */
  readonly onQueue = new Emitter();
  readonly turns: Turns;
  readonly unsaved: Unsaved;
  readonly conflictDetector = new ConflictDetector();
  readonly goals: Goals;
  readonly repairs = new Repairs((change) => this.targetOf(change));
  /** The latest, until it passes after all or work has landed on top of it. */
  brokenBase: BrokenBase | undefined;
  private readonly ledger: Ledger<LandingState, LandingEvent>;
  private readonly workspaces = new Map<string, ChangeWorkspace>();
  private readonly ports = new Set<number>();
  private readonly toldOfBase = new WeakMap<Change, string>();
  private readonly tasks = new Set<Promise<unknown>>();
  private stopping = sharedController();
  private search: Promise<Repository | string> | undefined;
  private sharedMade: Promise<Shared> | undefined;
  private place: string | undefined;
  private queueNews: NodeJS.Timeout | undefined;
  private style: { tip: string; found: CommitStyle } | undefined;

  constructor(
    private readonly services: LandingServices,
    private readonly runners: RemoteTests,
  ) {
    this.turns = new Turns({
      clock: services.clock,
      settings: () => services.settings.current.landing,
      changes: () => this.state.active,
      onChange: () => this.tellOfQueue(),
      onFlaky: (change, evidence) => this.noteFlaky(change, evidence),
    });
    this.unsaved = new Unsaved(services.buffers);
    this.ledger = services.ledger(landingFold);
    this.goals = new Goals(services, this.state);
  }

  get state(): LandingState {
    return this.ledger.state;
  }

  /** Oldest first, without the copies that reviewers and judges work in. */
  get all(): Change[] {
    return [...this.state.changes.values()].filter(({ copyOf }) => copyOf === undefined);
  }

  /** Those that are open or have yet to be cleared, oldest first. */
  get active(): Change[] {
    return [...this.state.active].sort((a, b) => a.number - b.number);
  }

  get(id: string): Change {
    const change = this.state.changes.get(id);
    if (change) return change;
    throw new Refusal(`There is no change "${id}".${didYouMean(id, this.state.changes.keys())}`);
  }

  rootOf({ id }: Pick<Change, 'id'>): string {
    return path.join((this.place ??= worktreesIn(this.services.stateDir)), id);
  }

  /** The change in whose worktree a path lies. */
  at(target: string): Change | undefined {
    if (this.state.changes.size === 0) return undefined;
    const place = this.rootOf({ id: '' });
    return isInside(place, target)
      ? this.state.changes.get(path.relative(place, target).split(path.sep)[0] ?? '')
      : undefined;
  }

  /**
   * The folder's repository, or else why it has none, as the end of a sentence. Each call checks again for a missing
   * one.
   */
  async repository(): Promise<Repository | string> {
    const { folder, stateDir } = this.services;
    this.search ??= findRepository(folder, stateDir, () => this.services.environment(), this.services.processes);
    let found: Repository | string | undefined;
    try {
      return (found = await this.search);
    } finally {
      if (typeof found !== 'object') this.search = undefined;
    }
  }

  async workspaceOf(change: Change): Promise<ChangeWorkspace> {
    const shared = await this.shared();
    const workspace = this.workspaces.get(change.id) ?? new ChangeWorkspace(change, shared);
    this.workspaces.set(change.id, workspace);
    return workspace;
  }

  /**
   * Settles where a change starts and lands. Its worktree is made when its first turn begins. `notes` say what of the
   * user's checkout it lacks.
   */
  async open(
    origin: Origin,
    from: { ref?: string; after: Change[]; signal: AbortSignal; point?: Pick<Change, 'start' | 'onto'> },
  ): Promise<{ change: Change; notes: string[] }> {
    const shared = await this.shared();
    const { repository, queue } = shared;
    const { git } = repository;
    const { landing } = this.services.settings.current;
    const parent = origin.parent === undefined ? undefined : await this.workspaceOf(this.get(origin.parent));
    await parent?.seal();
    const goal = this.goals.find(origin.goal);
    const target = goal && !parent ? await this.aim(goal, from.ref) : undefined;
    // A team goes on where its goal does, also once that is a pull request.
    const asked = from.ref === goal?.pull?.route?.from ? undefined : from.ref;
    const ref = parent ? `refs/heads/${branchOf(parent.change)}` : (asked ?? target?.ref ?? (await refOf(git)));
    const land = landOf(goal, target, landing);
    const rules = rulesOf({ ...origin, land }, landing);
    const branch = target?.ref === ref && rules.land !== 'auto' ? branchOfGoal(goal, shared) : undefined;
    // A team's graph says what each of its tasks sees of the others.
    const seesGoal = origin.run === undefined || (branch?.changesIn() ?? []).some(({ run }) => run !== origin.run);
    const [first] = rivalsOf(this.state, origin);
    const point = first
      ? { start: first.start, onto: first.onto, after: first.after }
      : await startingPoint(shared, { ref, after: from.after, seesGoal }, branch);
    const isRunTold =
      origin.run !== undefined && this.state.byGoal.get(goal?.id ?? '')?.some(({ run }) => run === origin.run);
    const [folder, { isConventional }, notes] = await Promise.all([
      branchFolder(git),
      this.styleAt(point.onto),
      parent || target?.hasUncommitted || isRunTold || goal?.pull?.head
        ? []
        : leftOut({ ...repository, git: git.until(from.signal) }, rules.setup),
    ]);
    const id = newId(origin.task ?? origin.agent, (candidate) => this.state.changes.has(candidate));
    const opening = { ...origin, ...point, ...from.point, id, ref, land, isConventional, branch: `${folder}/${id}` };
    await this.withPort((port) => this.record({ kind: 'opened', id, change: { ...opening, port } }));

    const change = this.get(id);
    if (parent ?? first) return { change, notes };
    if (rules.verify.length > 0 && !point.after.some(({ isStacked }) => isStacked)) {
      // Once work of the goal has landed or been pushed, the tip is no longer the user's own code.
      const hasLanded = goal && this.goals.changesOf(goal).some(({ timesLanded }) => timesLanded > 0);
      const confinement = hasLanded ? change.confinement : undefined;
      this.inBackground((signal) => queue.checkBase(change, point.onto, { ...rules, confinement }, signal));
    }
    return { change, notes };
  }

  /** Keeps a free port for a change until `open` has stored that. */
  async withPort(open: (port: number) => Promise<void>): Promise<void> {
    const port = await freePort((candidate) => this.isPortTaken(candidate));
    this.ports.add(port);
    await open(port).finally(() => this.ports.delete(port));
  }

  /** Makes a closed change begin anew for another goal. Its worktree catches up with that goal at its next turn. */
  async regroup({ id }: Change, goal: Goal, title: string): Promise<void> {
    const target = await this.aim(goal);
    const land = landOf(goal, target, this.services.settings.current.landing);
    await this.record({ kind: 'regrouped', id, goal: goal.id, title, ref: target.ref, land });
  }

  /** Settles where a goal lands, at its first change: on `ref`, or on the branch that is checked out. */
  async aim(goal: Goal, ref?: string, start?: Omit<Target, 'ref' | 'branch'>): Promise<Target> {
    if (goal.target) return goal.target;
    const { git } = (await this.shared()).repository;
    const target = { ref: ref ?? (await refOf(git)), branch: `${await branchFolder(git)}/goal/${goal.id}`, ...start };
    // Two of its workers may be starting at once.
    const first = this.goals.find(goal.id)?.target;
    if (!first) await this.goals.record({ kind: 'aimed', id: goal.id, target });
    return first ?? target;
  }

  /** How the commits that lead to `tip` are written. */
  async styleAt(tip: string): Promise<CommitStyle> {
    const { git } = (await this.shared()).repository;
    if (this.style?.tip !== tip) this.style = { tip, found: await styleOf(git, tip) };
    return this.style.found;
  }

  async record(event: LandingEvent): Promise<void> {
    const recorded = this.ledger.record(event);
    const change = this.state.changes.get(event.id);
    if (event.kind === 'moved' && event.verified && change?.parent === undefined) this.brokenBase = undefined;
    if (event.kind === 'forgotten') this.workspaces.delete(event.id);
    this.turns.noteProgress();
    if (change) this.onChange.emit(change);
    await recorded;
  }

  /** Runs work that `stop` will end and wait for. */
  async track<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const task = work(this.stopping.signal);
    this.tasks.add(task);
    return task.finally(() => this.tasks.delete(task));
  }

  /** As `track`, for work that nobody waits for. */
  inBackground(work: (signal: AbortSignal) => Promise<unknown>): void {
    const { signal } = this.stopping;
    this.track(work).catch((error: unknown) => {
      // An obstacle is shown with the change that meets it.
      const isExpected = error instanceof Obstacle || (error instanceof Refusal && error.message === CANCELLED);
      if (!signal.aborted && !isExpected) this.services.onError(error);
    });
  }

  /** Ends the verifications and waits that belong to no agent's turn. */
  async stop(): Promise<void> {
    const { stopping } = this;
    this.stopping = sharedController();
    stopping.abort();
    await Promise.allSettled(this.tasks);
  }

  async recover(): Promise<void> {
    const isInUse = (id: string): boolean => this.state.changes.get(id)?.hasWorktree ?? false;
    await expireKeptFiles(this.services.stateDir, isInUse).catch((error: unknown) => this.services.onError(error));
    for (const change of [...this.all.filter(wasCutOff), ...this.state.copies]) {
      await this.workspaceOf(change)
        .then(change.copyOf === undefined ? recoverLanding : removeCopy)
        .catch((error: unknown) => this.services.onError(error));
    }
  }

  async shared(): Promise<Shared> {
    const repository = await this.repository();
    if (typeof repository === 'string') throw new Refusal(`Cadre cannot use worktrees here: ${repository}.`);
    return (this.sharedMade ??= this.makeShared(repository).catch((error: unknown) => {
      this.sharedMade = undefined;
      throw error;
    }));
  }

  private async makeShared(repository: Repository): Promise<Shared> {
    const { services, state } = this;
    const isUnsaved = (file: string): boolean => this.unsaved.has(file);
    await claimWorktrees(services.stateDir, services.folder);
    const confiner = new Confiner(services, state, (event) => this.record(event));
    const verifier = new Verifier(repository, services, {
      confiner,
      isPortTaken: (port) => this.isPortTaken(port),
      inBackground: (work) => this.inBackground(work),
      elsewhere: async (commit, rules, watcher) =>
        services.settings.current.landing.verifyOn === 'remote'
          ? this.runners.verify(commit, { ...rules, confinement: confiner.confinementOf(rules) }, watcher, (...asked) =>
              confiner.allowsHost(rules, ...asked),
            )
          : undefined,
    });
    await verifier.clearUp().catch((error: unknown) => services.onError(error));
    for (const change of this.active.filter(({ hasWorktree }) => hasWorktree)) {
      const worktree = new Worktree(repository, this.rootOf(change));
      if (worktree.exists) await worktree.attach().catch((error: unknown) => services.onError(error));
    }
    const shared: Omit<Shared, 'queue'> = {
      ...{ repository, services, state, verifier, confiner, isUnsaved, repairs: this.repairs, goals: this.goals },
      workspaceOf: (change) => this.workspaceOf(change),
      record: (event) => this.record(event),
      onBaseChecked: (change, tip, failure) => this.tellOfBase(change, tip, failure),
    };
    return { ...shared, queue: new MergeQueue(shared, this.turns, () => this.parallel) };
  }

  /** How many verifications may run at once. */
  private get parallel(): number {
    const { current, chosen } = this.services.settings;
    const isByRunners = current.landing.verifyOn === 'remote' && chosen.landing?.parallel === undefined;
    return isByRunners ? this.runners.slots : current.landing.parallel;
  }

  /** Call it when there may be more runners than before. */
  async useRunners(): Promise<void> {
    (await this.sharedMade)?.queue.speculation.extend();
  }

  private tellOfQueue(): void {
    this.queueNews ??= setTimeout(() => {
      this.queueNews = undefined;
      this.onQueue.emit();
    }, QUEUE_NEWS_MS).unref();
  }

  private async noteFlaky({ id, warnings }: Change, evidence: string): Promise<void> {
    const flaky = 'A test is flaky: `verify` failed and then passed on the same files.';
    if (warnings.some((warning) => warning.startsWith(flaky))) return;
    await this.record({ kind: 'warned', id, warning: `${flaky} ${headAndTail(evidence, FLAKY_EVIDENCE)}` });
  }

  /** The branch that a change is merged into next. */
  private targetOf(change: Change): string {
    const goal = this.goals.find(change.goal);
    const isForGoal = belongsOnBranch(change, goal, this.services.settings.current.landing);
    return (isForGoal ? goal?.target?.branch : undefined) ?? change.ref;
  }

  private isPortTaken(port: number): boolean {
    const { active, copies } = this.state;
    return this.ports.has(port) || [...active, ...copies].some((change) => change.port === port);
  }

  private tellOfBase(change: Change, commit: string, failure: Failure | undefined): void {
    const branch = branchName(change.ref);
    const before = this.brokenBase;
    if (failure && failure.advice === undefined) this.brokenBase = { branch, commit, evidence: failure.evidence };
    else if (before?.branch === branch) this.brokenBase = undefined;
    if (this.brokenBase !== before) this.onChange.emit(change);
    if (!failure || this.toldOfBase.get(change) === commit) return;
    this.toldOfBase.set(change, commit);
    const text =
      failure.advice === undefined
        ? `${branch} fails \`verify\` by itself, at ${commit.slice(0, 8)}. Only work that makes it pass can land.`
        : `\`verify\` does not pass on ${branch} in a new worktree. ${failure.advice}`;
    this.onNotice.emit({ change, text: `${text} ${failure.evidence}` });
  }
}

/** Work that does not start from the user's branch is verified on that only when the user lands it. */
function landOf(goal: Goal | undefined, target: Target | undefined, settings: LandingSettings): Goal['land'] {
  // It is recorded, so that turning it on later publishes none of the work that waits for review.
  if ((goal?.land ?? settings.land) === 'pr') return 'pr';
  return target?.start === undefined ? goal?.land : 'review';
}
