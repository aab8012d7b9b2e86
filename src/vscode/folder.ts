import * as vscode from 'vscode';
import type { Overview } from '../agents/overview';
import type { AgentView } from '../agents/view';
import { owningFolder } from '../changes/owner';
import type { Problem } from '../config/problem';
import { typed, type Client } from '../controller/client';
import type { Host } from '../controller/host';
import { LastingConnection } from '../controller/lasting-connection';
import { Mirror } from '../controller/mirror';
import type { HostKind } from '../controller/socket/handshake';
import type { OrgMessage } from '../controller/topics';
import type { PermissionRequest } from '../permissions/action';
import { realPath } from '../system/paths';
import type { RunSummary } from '../teams/view';
import { needsOfFolder, type Need } from './needs';
import { RowMoves } from './reading-time';
import { isChatThread, shownAgents } from './shown-agents';

/** One workspace folder as this window sees it, whichever process hosts its controller. */
export class Folder {
  readonly client: Client;
  /** The folder that its controller is for: itself, or the one whose worktree it is. */
  readonly path: string;
  /** Which of its changes have just moved in the Changes view. */
  readonly changeRows = new RowMoves();
  private readonly connection: LastingConnection;
  private readonly mirror = new Mirror();
  private knownNeeds: Need[] | undefined;
  private readonly changed = new vscode.EventEmitter<OrgMessage>();
  /** Fires after `agents`, `requests` and `problems` have taken the message in. */
  readonly onDidChange = this.changed.event;

  constructor(
    readonly uri: vscode.Uri,
    readonly name: string,
    readonly host: Host,
  ) {
    this.path = realPath(owningFolder(host.home, uri.fsPath));
    this.connection = new LastingConnection(this.path, host);
    this.client = typed(this.connection);
    this.connection.onChange.on(() => this.announce({ kind: 'problems', problems: this.problems }));
    this.client.subscribe('org', { attending: true }, (message) => {
      this.mirror.apply(message);
      if (message.kind === 'overview' || message.kind === 'snapshot')
        this.changeRows.update(this.overview?.changes ?? []);
      this.announce(message);
    });
  }

  get agents(): ReadonlyMap<number, AgentView> {
    return this.mirror.agents;
  }

  get requests(): ReadonlyMap<string, PermissionRequest> {
    return this.mirror.requests;
  }

  get runs(): ReadonlyMap<string, RunSummary> {
    return this.mirror.runs;
  }

  get overview(): Overview | undefined {
    return this.mirror.overview;
  }

  /** What waits for a person. It is worked out once after each change, however many views ask. */
  get needs(): readonly Need[] {
    return (this.knownNeeds ??= needsOfFolder(this));
  }

  /** The agent of the EA with this id; by default, of the active one. */
  ea(id = this.overview?.activeEa): AgentView | undefined {
    return this.agents.get(this.overview?.eas.find((ea) => ea.id === id)?.key ?? -1);
  }

  /** The active EA, its current threads and its workers. */
  get team(): AgentView[] {
    return shownAgents(this).filter(({ ea }) => ea === this.overview?.activeEa);
  }

  /** The active EA in each chat that has been used: its main one, and those that New Goal has opened. */
  get chatEas(): AgentView[] {
    return this.team.filter((agent) => agent.used && (agent.parent === undefined || isChatThread(agent)));
  }

  /** Why the folder could not be opened. */
  get failure(): string | undefined {
    return this.connection.failure;
  }

  get problems(): Problem[] {
    const { failure } = this;
    return failure === undefined ? this.mirror.problems : [{ severity: 'error', message: failure }];
  }

  /** The other process that hosts the controller. Absent when this window does. */
  get otherHost(): string | undefined {
    const { current } = this.connection;
    return current?.controller ? undefined : current?.host;
  }

  get hostKind(): HostKind | undefined {
    return this.connection.current?.hostKind;
  }

  /** Whether its agents outlast every window. */
  get isInBackground(): boolean {
    return this.hostKind === 'background' || this.hostKind === 'serve';
  }

  get isWorktree(): boolean {
    return this.path !== realPath(this.uri.fsPath);
  }

  /** Resolves once `agents` holds the first snapshot, and rejects if the folder cannot be opened. */
  async ready(): Promise<void> {
    // The host answers in order, so the snapshot comes before any result.
    if (this.agents.size === 0 || !this.connection.current) await this.client.call('list_requests', {});
  }

  /** Resolves once `agents` includes an agent that was just created. */
  async shows(key: number): Promise<void> {
    if (this.agents.has(key)) return;
    await new Promise<void>((resolve) => {
      const listening = this.onDidChange(() => {
        if (!this.agents.has(key)) return;
        listening.dispose();
        resolve();
      });
    });
  }

  reloadSettings(): void {
    this.connection.current?.controller?.settings.reload();
  }

  close(): Promise<void> {
    this.changed.dispose();
    return this.connection.close();
  }

  private announce(message: OrgMessage): void {
    this.knownNeeds = undefined;
    this.changed.fire(message);
  }
}
