import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { Refusal } from '../operations/refusal';
import type { Ledger } from '../store/journal';
import { Emitter } from '../system/emitter';
import { isInside } from '../system/paths';
import { didYouMean } from '../system/suggest';
import { refOf } from './checkout';
import { ConflictDetector } from './conflict-detector';
import type { LandingEvent, Origin } from './events';
import { expireKeptFiles } from './kept-files';
import { claimWorktrees, worktreesIn } from './owner';
import { freePort } from './ports';
import { MergeQueue } from './queue';
import { recoverLanding, wasCutOff } from './recovery';
import { Repairs } from './repairs';
import { branchName, findRepository, type Repository } from './repository';
import type { LandingServices } from './services';
import type { Shared } from './shared';
import { leftOut, startingPoint } from './starting-point';
import { BRANCH_FOLDERS, branchOf, isClosed, landingFold, rulesOf, type Change, type LandingState } from './state';
import { Unsaved } from './unsaved';
import { Verifier, type Failure } from './verifier';
import type { BrokenBase } from './view';
import { ChangeWorkspace } from './workspace';
import { Worktree } from './worktree';

/** A folder's changes: the work that agents do in worktrees, from its start until it has landed. */
export class Changes {
  /** Emits at once, before the event is on disk. */
  readonly onChange = new Emitter<Change>();
  /** Something that the user should hear of, met in the work on this change. */
  readonly onNotice = new Emitter<{ change: Change; text: string }>();
  readonly unsaved: Unsaved;
  readonly conflictDetector = new ConflictDetector();
  readonly repairs = new Repairs();
  /** The latest, until it passes after all or work has landed on top of it. */
  brokenBase: BrokenBase | undefined;
  private readonly ledger: Ledger<LandingState, LandingEvent>;
  private readonly workspaces = new Map<string, ChangeWorkspace>();
  private readonly ports = new Set<number>();
  private readonly toldOfBase = new WeakMap<Change, string>();
  private readonly tasks = new Set<Promise<unknown>>();
  private stopping = new AbortController();
  private search: Promise<Repository | string> | undefined;
  private sharedMade: Promise<Shared> | undefined;
  private place: string | undefined;

  constructor(private readonly services: LandingServices) {
    this.unsaved = new Unsaved(services.buffers);
    this.ledger = services.ledger(landingFold);
  }

  get state(): LandingState {
    return this.ledger.state;
  }

  /** Oldest first. */
  get all(): Change[] {
    return [...this.state.changes.values()];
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

  /** Else why the folder has none, as the end of a sentence. That is looked into again at each call. */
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
    from: { ref?: string; after: Change[]; signal: AbortSignal },
  ): Promise<{ change: Change; notes: string[] }> {
    const { repository, queue } = await this.shared();
    const parent = origin.parent === undefined ? undefined : await this.workspaceOf(this.get(origin.parent));
    await parent?.seal();
    const ref = parent ? `refs/heads/${branchOf(parent.change)}` : (from.ref ?? (await refOf(repository.git)));
    const point = await startingPoint(repository, this.state, ref, from.after);
    const rules = rulesOf(origin, this.services.settings.current.landing);
    const notes = parent ? [] : await leftOut({ ...repository, git: repository.git.until(from.signal) }, rules.setup);
    const [usual, other] = BRANCH_FOLDERS;
    const folder = (await repository.git.resolve(`refs/heads/${usual}`)) === undefined ? usual : other;
    const port = await freePort((candidate) => this.isPortTaken(candidate));
    this.ports.add(port);
    const id = this.newId(origin.task ?? origin.agent);
    await this.record({
      kind: 'opened',
      id,
      change: { ...origin, ...point, id, ref, port, branch: `${folder}/${id}` },
    });
    this.ports.delete(port);

    const change = this.get(id);
    if (parent) return { change, notes };
    const onBaseChecked = (tip: string, failure?: Failure): void => this.tellOfBase(change, tip, failure);
    if (rules.verify.length > 0)
      this.inBackground((signal) => queue.checkBase(point.onto, { rules, signal, onBaseChecked }));
    return { change, notes };
  }

  async record(event: LandingEvent): Promise<void> {
    const recorded = this.ledger.record(event);
    const change = this.state.changes.get(event.id);
    if (event.kind === 'moved' && event.verified && change?.parent === undefined) this.brokenBase = undefined;
    if (change) this.onChange.emit(change);
    await recorded;
  }

  /** Work that `stop` ends and waits for. */
  async track<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const task = work(this.stopping.signal);
    this.tasks.add(task);
    return task.finally(() => this.tasks.delete(task));
  }

  /** As `track`, for work that nobody waits for. */
  inBackground(work: (signal: AbortSignal) => Promise<unknown>): void {
    const { signal } = this.stopping;
    this.track(work).catch((error: unknown) => {
      if (!signal.aborted) this.services.onError(error);
    });
  }

  /** Ends the verifications and waits that belong to no agent's turn. */
  async stop(): Promise<void> {
    const { stopping } = this;
    this.stopping = new AbortController();
    stopping.abort();
    await Promise.allSettled(this.tasks);
  }

  async recover(): Promise<void> {
    const isInUse = (id: string): boolean => this.state.changes.get(id)?.hasWorktree ?? false;
    await expireKeptFiles(this.services.stateDir, isInUse).catch((error: unknown) => this.services.onError(error));
    for (const change of this.all.filter(wasCutOff)) {
      await this.workspaceOf(change)
        .then(recoverLanding)
        .catch((error: unknown) => this.services.onError(error));
    }
  }

  async shared(): Promise<Shared> {
    const repository = await this.repository();
    if (typeof repository === 'string') throw new Refusal(`Cadre cannot use worktrees here: ${repository}.`);
    return (this.sharedMade ??= this.makeShared(repository));
  }

  private async makeShared(repository: Repository): Promise<Shared> {
    const { services, state } = this;
    await claimWorktrees(services.stateDir, services.folder);
    const verifier = new Verifier(repository, services, (port) => this.isPortTaken(port));
    await verifier.clearUp().catch((error: unknown) => services.onError(error));
    for (const change of this.all.filter(({ hasWorktree }) => hasWorktree)) {
      const worktree = new Worktree(repository, this.rootOf(change));
      if (worktree.exists) await worktree.attach().catch((error: unknown) => services.onError(error));
    }
    return {
      ...{ repository, services, state, verifier, repairs: this.repairs },
      queue: new MergeQueue(repository, verifier, (file) => this.unsaved.has(file)),
      record: (event) => this.record(event),
      onBaseChecked: (change, tip, failure) => this.tellOfBase(change, tip, failure),
    };
  }

  private isPortTaken(port: number): boolean {
    return (
      this.ports.has(port) ||
      this.all.some((change) => change.port === port && (change.hasWorktree || !isClosed(change)))
    );
  }

  private newId(name: string): string {
    const stem =
      name
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join('-')
        .slice(0, 24)
        .replace(/-$/, '') ?? 'work';
    // Long enough for several folders, and several CADRE_HOMEs, to share a repository's branch names.
    const id = `${stem}-${randomBytes(3).toString('hex')}`;
    return this.state.changes.has(id) ? this.newId(name) : id;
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
