import path from 'node:path';
import { LiveSettings } from '../config/live-settings';
import type { Problem } from '../config/problem';
import type { Caller } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import { budgetProblems } from '../org/budget';
import { Org } from '../org/org';
import type { OrgServices } from '../org/services';
import { orgFold } from '../org/state';
import type { Spend } from '../org/view';
import { Gate } from '../permissions/gate';
import { grantsFold } from '../permissions/grants';
import { Journal, StoreError, type Ledger } from '../store/journal';
import { stateDirOf } from '../store/layout';
import type { Environment, Processes } from '../system/child';
import { Disposables } from '../system/disposable';
import { messageOf } from '../system/errors';
import { createProcesses } from '../system/guard/client';
import { redact } from '../system/redact';
import { didYouMean } from '../system/suggest';
import { Runs } from '../team/runs';
import { agentOperations, catalogue } from './catalogue';
import type { RawClient } from './client';
import { withCadreCommand } from './command-shim';
import { Feed } from './feed';
import type { Host } from './host';
import { AGENT_VARIABLE, SOCKET_VARIABLE } from './identity';
import { trustFold, type Trust } from './trust';

/** Everything that Cadre does in one workspace folder. Only the folder's owner may create one. */
export class Controller {
  readonly org: Org;
  readonly runs: Runs;
  readonly settings: LiveSettings;
  private readonly gate: Gate;
  private readonly feed: Feed;
  private readonly trust: Ledger<Trust, Trust>;
  private readonly processes: Processes;
  private readonly disposables = new Disposables();
  private readonly closing = new AbortController();
  private readonly storeProblems: Problem[] = [];
  private spentSeen: Spend | undefined;
  private standingSeen: string | undefined;
  private environment: Promise<Environment> | undefined;

  static async open(folder: string, host: Host, socket: string): Promise<Controller> {
    const journal = await Journal.open(path.join(stateDirOf(host.home, folder), 'journal.jsonl'));
    const controller = new Controller(folder, host, socket, journal);
    await controller.runs.recover();
    await controller.org.recover();
    if (host.runsAgents) controller.org.start();
    return controller;
  }

  private constructor(
    private readonly folder: string,
    private readonly host: Host,
    private readonly socket: string,
    private readonly journal: Journal,
  ) {
    this.trust = journal.ledger(trustFold);
    this.processes = createProcesses(path.join(host.installation, 'dist', 'guard.js'));
    this.settings = this.disposables.add(
      new LiveSettings({ home: host.home, folder, overrides: () => host.overrides(), trusted: () => this.trusted }),
    );
    this.gate = new Gate(journal.ledger(grantsFold));
    this.org = new Org(journal.ledger(orgFold), this.services());
    this.runs = new Runs(journal, this.org);
    this.feed = this.disposables.add(new Feed(this.org, this.runs, this.gate, journal, () => this.problems));
    if (host.attended) this.disposables.add(this.gate.attend());
    this.disposables.add(this.settings.onChange.on(() => this.applySettings()));
    this.disposables.add(this.org.onChange.on(() => this.followBudget()));
    this.disposables.add(journal.onFailure.on((error) => this.pause(error)));
    if (journal.damagedLines.length > 0) {
      const lines = journal.damagedLines.sort((a, b) => a - b);
      const where = `${lines.length > 1 ? `${lines.length} lines, from line` : 'line'} ${String(lines[0])}`;
      const message = `${journal.file} is damaged at ${where}. Everything else was loaded, and nothing was deleted.`;
      this.storeProblems.push({ severity: 'warning', message, file: journal.file });
    }
  }

  get problems(): Problem[] {
    const { problems, current } = this.settings;
    return [...this.storeProblems, ...problems, ...budgetProblems(this.org.state.spent, current.limits)];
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
    await Promise.all([this.runs.close(), this.org.close()]);
    this.disposables.dispose();
    await Promise.all([this.processes.dispose(), this.journal.close()]);
  }

  private get trusted(): boolean {
    return this.host.trustsFolder || this.trust.state.trusted;
  }

  private get blocker(): Problem | undefined {
    return this.problems.find(({ severity }) => severity === 'error');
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
    if (operation.needsHost && this.blocker) throw new Refusal(this.blocker.message);
    const { org, runs, gate } = this;
    const agent = org.agentOf(caller);
    if (agent && name !== 'send_input') org.exchanges.reset(agent.key);
    const signal = abandoned ? AbortSignal.any([abandoned, this.closing.signal]) : this.closing.signal;
    return operation.invoke(input, { caller, signal, org, runs, gate, setTrust: (trusted) => this.setTrust(trusted) });
  }

  private async setTrust(trusted: boolean): Promise<void> {
    await this.trust.record({ trusted });
    this.settings.reload();
  }

  private followBudget(): void {
    const { spent } = this.org.state;
    if (spent === this.spentSeen) return;
    this.spentSeen = spent;
    const standing = budgetProblems(spent, this.settings.current.limits)[0]?.message;
    if (standing === this.standingSeen) return;
    this.standingSeen = standing;
    queueMicrotask(() => this.applySettings());
  }

  private applySettings(): void {
    this.feed.problemsChanged();
    this.gate.reconsider();
    this.org.advanceAll();
  }

  /** Work that cannot be stored must not go on spending. */
  private pause(error: StoreError): void {
    this.storeProblems.unshift({ severity: 'error', message: error.message, file: this.journal.file });
    this.host.log(error.message);
    this.feed.problemsChanged();
    void Promise.all([this.runs.close(), this.org.close()]);
  }

  private services(): OrgServices {
    const { folder, host } = this;
    const stateDir = stateDirOf(host.home, folder);
    const cli = path.join(host.installation, 'dist', 'cli.js');
    return {
      folder,
      stateDir,
      settings: this.settings,
      gate: this.gate,
      processes: this.processes,
      buffers: host.buffers,
      abilities: host.abilities,
      registeredBackends: () => host.backends?.() ?? new Map(),
      operationsFor: (key) =>
        agentOperations.map(({ name, description, input }) => ({
          ...{ name, description, input },
          call: (value, signal) => this.call({ kind: 'agent', key }, name, value, signal),
        })),
      stored: () => this.journal.settled(),
      environment: (fresh) => {
        if (fresh || !this.environment)
          this.environment = host.environment(this.processes).then((env) => withCadreCommand(env, stateDir, cli));
        return this.environment;
      },
      access: (token) => {
        const identity = { [SOCKET_VARIABLE]: this.socket, [AGENT_VARIABLE]: token };
        const args = [cli, 'mcp-server'];
        // In desktop VS Code, execPath is the editor itself, which this variable turns into Node.
        return { command: process.execPath, args, identity, env: { ...identity, ELECTRON_RUN_AS_NODE: '1' } };
      },
      templateFolders: () => [
        ...(this.trusted ? [path.join(folder, '.cadre', 'prompts')] : []),
        path.join(host.home, 'prompts'),
        path.join(host.installation, 'media', 'prompts'),
      ],
      blocker: () => this.blocker,
      onError: (error) => {
        if (!(error instanceof StoreError)) host.log(redact(messageOf(error)));
      },
    };
  }
}
