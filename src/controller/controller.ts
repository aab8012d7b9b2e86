import path from 'node:path';
import { budgetProblems } from '../agents/budget';
import { holdCutOffWork } from '../agents/cut-off';
import { orgFold } from '../agents/fold';
import { Org } from '../agents/org';
import type { EaState } from '../agents/ea-state';
import { LiveSettings } from '../config/live-settings';
import type { Problem } from '../config/problem';
import { Calendar } from '../ea/calendar';
import { watchConflicts } from '../ea/conflict-watch';
import { cleanCaches } from '../ea/disk/caches';
import { GoalWork } from '../ea/goals/goal-work';
import { trackGoals } from '../ea/goals/tracker';
import { GoalWatch } from '../ea/goals/watch';
import { Landings } from '../ea/landings';
import { monitorAgents } from '../ea/monitor';
import { PullRequests } from '../ea/pulls/pull-requests';
import { ScheduledRuns } from '../ea/scheduled-run';
import { SlackOutbox } from '../ea/slack/outbox';
import { Watchdog } from '../ea/watchdog';
import { WorktreeCleaner } from '../ea/worktree-cleaner';
import { ACCOUNT_SECRETS } from '../forges/account';
import type { Caller } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import { Gate } from '../permissions/gate';
import { grantsFold } from '../permissions/grants';
import { Journal, type Ledger, type StoreError } from '../store/journal';
import { stateDirOf } from '../store/layout';
import { noteFolder, relocator } from '../store/places';
import { Disposables } from '../system/disposable';
import { createProcesses, type GuardedProcesses } from '../system/guard/client';
import { endLeftovers } from '../system/guard/leftovers';
import { Lifecycle } from '../tasks/lifecycle';
import { interruptedWork, resumeWork } from '../teams/resumption';
import { Runs } from '../teams/runs';
import { acpSessionsFold, type AcpSessions } from './acp-sessions';
import { boundOperations, operationsOfferedTo } from './agent-tools';
import type { RawClient } from './client';
import { Dispatcher, type SharedContext } from './dispatcher';
import { UsersEnvironment } from './environment';
import { Feed } from './feed';
import { Handover } from './handover';
import type { Host } from './host';
import { orgServices } from './services';
import { trustFold, type Trust } from './trust';

/** Every start replays the folder's journal, so it is kept shorter than a run's. */
const COMPACT_AT = 128 * 1024;

/** After these, agents that they do not name may look different or be free to go on. */
const WIDE_EVENTS = new Set(['budget_reset', 'ea_created', 'dismissed']);

/** Everything that Cadre does in one workspace folder. Only the folder's owner may create one. */
export class Controller {
  readonly org: Org;
  readonly runs: Runs;
  readonly cleaner: WorktreeCleaner;
  readonly settings: LiveSettings;
  readonly handover: Handover;
  readonly dispatcher = new Dispatcher(() => this.sharedContext());
  private readonly lifecycle: Lifecycle;
  private readonly landings: Landings;
  private readonly goals: GoalWork;
  private readonly pulls: PullRequests;
  private readonly goalWatch: GoalWatch;
  private readonly slack: SlackOutbox;
  private readonly sessions: AcpSessions;
  private readonly gate: Gate;
  private readonly feed: Feed;
  private readonly trust: Ledger<Trust, Trust>;
  private readonly processes: GuardedProcesses;
  private readonly environment: UsersEnvironment;
  private readonly disposables = new Disposables();
  /** What starts work by itself. */
  private readonly clocks = new Disposables();
  private readonly watchdog: Watchdog;
  private readonly scheduled: ScheduledRuns;
  private readonly storeProblems: Problem[] = [];

  static async open(folder: string, host: Host, socket: string): Promise<Controller> {
    const stateDir = stateDirOf(host.home, folder);
    await endLeftovers(stateDir);
    const journal = await Journal.open(path.join(stateDir, 'journal.jsonl'), COMPACT_AT);
    const paths = await noteFolder(stateDir, folder);
    const controller = new Controller(folder, host, socket, journal, relocator(stateDir, paths));
    const { org, runs, handover } = controller;
    const handedOver = host.runsAgents ? await handover.take() : undefined;
    await Promise.all([runs.recover(), controller.lifecycle.endReferees()]);
    await org.changes.recover();
    controller.lifecycle.recover();
    await holdCutOffWork(org);
    if (host.runsAgents) controller.start();
    if (handedOver) await resumeWork(org, runs, handedOver);
    else if (host.runsAgents && host.attended && controller.settings.current.recovery.autoResume)
      await resumeWork(org, runs, interruptedWork(org, runs));
    return controller;
  }

  private constructor(
    readonly folder: string,
    private readonly host: Host,
    socket: string,
    private readonly journal: Journal,
    relocate: (stored: string) => string,
  ) {
    this.trust = journal.ledger(trustFold);
    this.processes = createProcesses(path.join(host.installation, 'dist', 'guard.js'), stateDirOf(host.home, folder));
    this.settings = this.disposables.add(
      new LiveSettings({
        home: host.home,
        folder,
        overrides: () => host.overrides(),
        trusted: () => this.trusted,
        approved: () => this.trust.state.approved,
      }),
    );
    this.gate = new Gate(journal.ledger(grantsFold));
    this.environment = new UsersEnvironment(folder, host, this.processes, () => this.trusted);
    const services = orgServices({
      ...{ folder, host, socket, journal, relocate },
      settings: this.settings,
      gate: this.gate,
      processes: this.processes,
      usersEnvironment: this.environment,
      isTrusted: () => this.trusted,
      callAs: (key, ...call) => this.clientFor({ kind: 'agent', key }).call(...call),
      operationsFor: (key) => boundOperations(this.org, key, this.clientFor({ kind: 'agent', key })),
      blocker: (ea) => this.blocker(ea),
    });
    this.org = new Org(journal.ledger(orgFold), services);
    this.watchdog = new Watchdog(this.org);
    this.lifecycle = new Lifecycle(this.org);
    this.runs = new Runs(journal, this.org, this.lifecycle);
    this.landings = new Landings(this.org, this.lifecycle, this.runs);
    this.goals = new GoalWork(this.org, this.runs, this.landings);
    trackGoals(this.org);
    this.pulls = this.clocks.add(
      new PullRequests(this.org, this.goals, this.landings, {
        processes: this.processes,
        environment: () => this.environment.read(),
        editorToken: async (url) => host.abilities?.secret?.(ACCOUNT_SECRETS + url),
      }),
    );
    this.goalWatch = this.clocks.add(new GoalWatch(this.org, this.runs, this.goals, this.pulls));
    this.cleaner = new WorktreeCleaner(this.org, (change) => this.landings.isClaimed(change));
    this.scheduled = new ScheduledRuns(this.org, this.runs, () => this.feed.sendSummaries());
    this.sessions = journal.ledger(acpSessionsFold);
    this.handover = new Handover(this.org, this.runs);
    this.slack = this.disposables.add(new SlackOutbox(this.org, this.goalWatch));
    this.feed = this.disposables.add(new Feed(this.org, this.runs, this.slack, this.goalWatch, () => this.problems));
    if (host.attended) this.disposables.add(this.gate.attend());
    this.disposables.add(this.settings.onChange.on(() => this.applySettings()));
    this.disposables.add(this.org.onRecorded.on(({ kind }) => WIDE_EVENTS.has(kind) && this.org.advanceAll()));
    this.disposables.add(journal.onFailure.on((error) => this.stopOnFailure(error)));
    if (journal.damage) this.storeProblems.push({ severity: 'warning', message: journal.damage, file: journal.file });
  }

  get problems(): Problem[] {
    return [
      ...this.storeProblems,
      ...this.settings.problems,
      ...[...this.org.state.eaStates.values()].flatMap((eaState) => this.budgetProblemsOf(eaState)),
      ...this.watchdog.problems,
      ...this.slack.problems,
      ...this.scheduled.problems,
      ...this.org.runners.problems,
    ];
  }

  clientFor(caller: Caller): RawClient {
    return {
      call: (name, input, signal) => this.dispatcher.call(caller, name, input, signal),
      subscribe: (topic, input, listener) => {
        if (caller.kind !== 'person') throw new Refusal('Only a person may watch the agents or answer their requests.');
        return this.feed.subscribe(topic, input, listener);
      },
    };
  }

  /** The names of the tools that an agent is offered now. */
  toolsOf(key: number): string[] {
    return operationsOfferedTo(this.org, key).map(({ name }) => name);
  }

  /** Resolves when every agent's processes are gone and the journal is closed. */
  async close(): Promise<void> {
    this.org.runners.isLeaving = true;
    this.dispatcher.close();
    this.clocks.dispose();
    await this.endWork();
    this.disposables.dispose();
    await Promise.all([this.processes.dispose(), this.journal.close()]);
  }

  private start(): void {
    const { org } = this;
    // Such a command is about to start work. A window may never start any.
    if (this.host.isBrief) this.processes.prepare();
    org.start();
    this.cleaner.start();
    this.goals.start();
    this.pulls.start();
    this.goalWatch.start();
    if (this.host.attended) {
      this.landings.resume();
      this.clocks.add(watchConflicts(org.changes, () => org.presentMembers.some(({ busy }) => busy)));
    }
    this.slack.start();
    if (this.host.attended) org.changes.inBackground(() => cleanCaches(org));
    this.clocks.add(new Calendar(this.org, this.host.isBrief ?? false, (event) => this.scheduled.start(event)));
    this.clocks.add(monitorAgents(this.org, this.watchdog));
  }

  private get trusted(): boolean {
    return this.host.trustsFolder || this.trust.state.trusted === true;
  }

  private blocker(ea: number): Problem | undefined {
    const isError = ({ severity }: Problem): boolean => severity === 'error';
    const eaState = this.org.state.eaStates.get(ea);
    return (
      this.storeProblems.find(isError) ??
      this.settings.problems.find(isError) ??
      (eaState && this.budgetProblemsOf(eaState).find(isError))
    );
  }

  private budgetProblemsOf(eaState: EaState): Problem[] {
    const name = this.org.state.eaStates.size > 1 ? eaState.name : undefined;
    return budgetProblems(eaState, this.settings.current.limits, name);
  }

  /** What every operation may use, besides what depends on its caller. */
  private sharedContext(): SharedContext {
    return {
      org: this.org,
      runs: this.runs,
      gate: this.gate,
      landings: this.landings,
      goals: this.goals,
      goalWatch: this.goalWatch,
      pulls: this.pulls,
      cleaner: this.cleaner,
      snapshots: this.lifecycle.snapshots,
      slack: this.slack,
      sessions: this.sessions,
      host: this.host,
      trust: this.trust.state,
      setTrust: (trust) => this.setTrust(trust),
    };
  }

  private async setTrust(trust: Trust): Promise<void> {
    await this.trust.record(trust);
    this.environment.forget();
    this.settings.reload();
  }

  private applySettings(): void {
    this.feed.sendSummaries();
    this.gate.reconsider();
    this.org.advanceAll();
  }

  /** Work that cannot be stored must not go on spending. */
  private stopOnFailure(error: StoreError): void {
    this.storeProblems.unshift({ severity: 'error', message: error.message, file: this.journal.file });
    this.host.log(error.message);
    this.feed.sendSummaries();
    this.clocks.dispose();
    void this.endWork();
  }

  private async endWork(): Promise<void> {
    await Promise.all([this.runs.close(), this.cleaner.finish(this.org.close())]);
  }
}
