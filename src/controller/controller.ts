import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { budgetProblems } from '../agents/budget';
import { holdCutOffWork } from '../agents/cut-off';
import { isMailing } from '../agents/exchanges';
import { Org } from '../agents/org';
import { Scope } from '../agents/scope';
import type { OrgServices } from '../agents/services';
import { orgFold } from '../agents/state';
import type { EaState } from '../agents/ea-state';
import { withoutForgeToken } from '../config/forge';
import { LiveSettings } from '../config/live-settings';
import type { Problem } from '../config/problem';
import { withoutSlackTokens } from '../config/slack';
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
import { Sandboxes } from '../sandbox/sandboxes';
import { writeCrashDump } from '../store/diagnostics';
import { Journal, StoreError, type Ledger } from '../store/journal';
import { stateDirOf } from '../store/layout';
import { noteFolder, relocator } from '../store/places';
import { SecretStore } from '../store/secrets';
import type { Environment, Processes } from '../system/child';
import { Disposables } from '../system/disposable';
import { messageOf } from '../system/errors';
import { folderEnvironment } from '../system/folder-env';
import { createProcesses } from '../system/guard/client';
import { endLeftovers } from '../system/guard/leftovers';
import { redact } from '../system/redact';
import { didYouMean } from '../system/suggest';
import { Lifecycle } from '../tasks/lifecycle';
import { interruptedWork, resumeWork } from '../teams/resumption';
import { Runs } from '../teams/runs';
import { acpSessionsFold, type AcpSessions } from './acp-sessions';
import { boundOperations, mayCall } from './agent-tools';
import { catalogue } from './catalogue';
import type { RawClient } from './client';
import { mcpServerLaunch, withCadreCommand } from './command-shim';
import { Feed } from './feed';
import { Handover } from './handover';
import type { Host } from './host';
import { AGENT_VARIABLE, SOCKET_VARIABLE } from './identity';
import { relayFromSandbox } from './socket/sandbox-relay';
import { trustFold, type Trust } from './trust';

const FOLLOW_UP_MS = 200;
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
  private readonly processes: Processes;
  private readonly disposables = new Disposables();
  /** What starts work by itself. */
  private readonly clocks = new Disposables();
  private readonly watchdog: Watchdog;
  private readonly scheduled: ScheduledRuns;
  private readonly closing = new AbortController();
  private readonly storeProblems: Problem[] = [];
  private readonly calls = new Set<Promise<unknown>>();
  private environment: Promise<Environment> | undefined;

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
    private readonly socket: string,
    private readonly journal: Journal,
    private readonly relocate: (stored: string) => string,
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
    this.org = new Org(journal.ledger(orgFold), this.services());
    this.watchdog = new Watchdog(this.org);
    this.lifecycle = new Lifecycle(this.org);
    this.runs = new Runs(journal, this.org, this.lifecycle);
    this.landings = new Landings(this.org, this.lifecycle, this.runs);
    this.goals = new GoalWork(this.org, this.runs, this.landings);
    trackGoals(this.org);
    this.pulls = this.clocks.add(
      new PullRequests(this.org, this.goals, this.landings, {
        processes: this.processes,
        environment: () => this.usersEnvironment(),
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
    ];
  }

  /** Whether some caller still waits for a result, as `cadre run` does for its run. */
  get isAwaited(): boolean {
    return this.calls.size > 0;
  }

  async unawaited(): Promise<void> {
    while (this.isAwaited) {
      await Promise.allSettled(this.calls);
      // The caller may follow one call with the next.
      await sleep(FOLLOW_UP_MS);
    }
  }

  clientFor(caller: Caller): RawClient {
    return {
      call: (name, input, signal) => this.call(caller, name, input, signal),
      subscribe: (topic, input, listener) => {
        if (caller.kind !== 'person') throw new Refusal('Only a person may watch the agents or answer their requests.');
        return this.feed.subscribe(topic, input, listener);
      },
    };
  }

  /** Resolves when every agent's processes are gone and the journal is closed. */
  async close(): Promise<void> {
    this.closing.abort();
    this.clocks.dispose();
    await this.endWork();
    this.disposables.dispose();
    await Promise.all([this.processes.dispose(), this.journal.close()]);
  }

  private start(): void {
    const { org } = this;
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

  private async call(caller: Caller, name: string, input: unknown, abandoned?: AbortSignal): Promise<unknown> {
    const operation = catalogue.find((candidate) => candidate.name === name);
    if (!operation) {
      const names = catalogue.map((candidate) => candidate.name);
      throw new Refusal(
        `There is no operation "${name}".${didYouMean(name, names) || ` Operations: ${names.join(', ')}.`}`,
      );
    }
    if (this.closing.signal.aborted) throw new Refusal('Cadre is shutting down.');
    if (operation.needsHost && !this.host.runsAgents) {
      throw new Refusal(`${name} needs a running Cadre. Open this folder in VS Code, or start "cadre serve" in it.`);
    }
    const { org, runs, gate } = this;
    this.settings.refresh();
    const scope = new Scope(org, caller);
    if (scope.self && !mayCall(scope.self, name)) throw new Refusal(`A reviewer or a judge may not call ${name}.`);
    // A person may mean another EA by an agent's key. Its mail then simply waits.
    const blocker = operation.needsHost && this.blocker(scope.eaState.id);
    if (blocker && (scope.self !== undefined || blocker.ea === undefined || org.state.eaStates.size === 1))
      throw new Refusal(blocker.message);
    if (caller.kind === 'agent' && !isMailing(name)) org.exchanges.reset(caller.key);
    const signal = abandoned ? AbortSignal.any([abandoned, this.closing.signal]) : this.closing.signal;
    const result = operation.invoke(input, {
      caller,
      signal,
      org,
      scope,
      runs,
      gate,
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
    });
    this.calls.add(result);
    return result.finally(() => this.calls.delete(result));
  }

  private async setTrust(trust: Trust): Promise<void> {
    await this.trust.record(trust);
    this.environment = undefined;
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

  /** It still has the forge's token, which no agent or command of an agent's may get. */
  private usersEnvironment(fresh = false): Promise<Environment> {
    const { folder, host } = this;
    const cli = path.join(host.installation, 'dist', 'cli.js');
    if (fresh || !this.environment)
      this.environment = host
        .environment(this.processes)
        .then((env) => folderEnvironment(env, { folder, isTrusted: this.trusted }, this.processes))
        .then((env) => withCadreCommand(withoutSlackTokens(env), stateDirOf(host.home, folder), cli));
    return this.environment.then((env) => ({ ...env, ...host.proxy?.() }));
  }

  private services(): OrgServices {
    const { folder, host } = this;
    const stateDir = stateDirOf(host.home, folder);
    const cli = path.join(host.installation, 'dist', 'cli.js');
    const environment = async (fresh?: boolean): Promise<Environment> =>
      withoutForgeToken(await this.usersEnvironment(fresh), this.settings.current.forge);
    return {
      folder,
      stateDir,
      relocate: this.relocate,
      settings: this.settings,
      gate: this.gate,
      processes: this.processes,
      attended: host.attended,
      buffers: host.buffers,
      abilities: host.abilities,
      secrets: new SecretStore(host.home, host.abilities),
      registeredBackends: () => host.backends?.() ?? new Map(),
      operationsFor: (key) => boundOperations(this.org, key, this.clientFor({ kind: 'agent', key })),
      ledger: (fold) => this.journal.ledger(fold),
      stored: () => this.journal.settled(),
      environment,
      sandboxes: new Sandboxes({
        processes: this.processes,
        home: host.home,
        environment,
        settings: () => this.settings.current.sandbox,
        grantedHosts: () => this.gate.grantedHosts,
        trustedFolder: () => (this.trusted ? folder : undefined),
      }),
      servicesFor: (token) => ({ [SOCKET_VARIABLE]: (socket) => void relayFromSandbox(socket, this.socket, token) }),
      access: (token) => {
        const identity = { [SOCKET_VARIABLE]: this.socket, [AGENT_VARIABLE]: token };
        const { command, args, env } = mcpServerLaunch(stateDir, cli);
        return { command, args, identity, env: { ...identity, ...env } };
      },
      templateFolders: () => [
        ...(this.trusted ? [path.join(folder, '.cadre', 'prompts')] : []),
        path.join(host.home, 'prompts'),
        path.join(host.installation, 'media', 'prompts'),
      ],
      blocker: (ea) => this.blocker(ea),
      info: (message) => host.info?.(redact(message)),
      onError: (error) => {
        if (error instanceof StoreError) return;
        host.log(redact(messageOf(error)));
        try {
          if (!(error instanceof Refusal)) host.info?.(`See ${writeCrashDump(stateDir, 'cadre', inspect(error))}`);
        } catch (cause) {
          host.log(`A crash dump was not written: ${messageOf(cause)}`);
        }
      },
    };
  }
}
