import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { viewOf } from '../agents/describe';
import { overviewOf } from '../agents/describe-overview';
import { agentWithKey } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import type { Overview } from '../agents/overview';
import type { AgentRecord } from '../agents/state';
import { isPastThread } from '../agents/threads';
import type { Problem } from '../config/problem';
import type { GoalWatch } from '../ea/goals/watch';
import type { SlackOutbox } from '../ea/slack/outbox';
import { Refusal } from '../operations/refusal';
import { Disposables, type Disposable } from '../system/disposable';
import { Emitter } from '../system/emitter';
import type { Runs } from '../teams/runs';
import { watchRun } from './run-feed';
import type { OrgMessage, Topics } from './topics';

/** Changes to agents within this time reach the views as one message. */
const BATCH_MS = 30;
const FIRST_PAGE = 100;

const orgInput = z.object({ attending: z.boolean().optional(), since: z.number().optional() });
const runInput = z.object({ id: z.string() });
const agentInput = z.object({ agent: z.int() });

type Listener<T extends keyof Topics> = (message: Topics[T]['message']) => void;

/** Serves the topics: a snapshot once, then deltas. */
export class Feed implements Disposable {
  private readonly orgMessages = new Emitter<OrgMessage>();
  private readonly disposables = new Disposables();
  private readonly changed = new Set<number>();
  private readonly changedRuns = new Set<string>();
  private sent: { problems?: Problem[]; overview?: Overview } = {};
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly org: Org,
    private readonly runs: Runs,
    private readonly slack: SlackOutbox,
    private readonly goals: GoalWatch,
    private readonly problems: () => Problem[],
  ) {
    this.disposables.add(org.onChange.on((key) => this.mark(this.changed, key)));
    this.disposables.add(slack.onStatus.on(() => this.sendSummaries()));
    this.disposables.add(goals.onChange.on(() => this.sendSummaries()));
    this.disposables.add(runs.onChange.on((id) => this.mark(this.changedRuns, id)));
    this.disposables.add(
      org.services.gate.onChange.on((change) => {
        // A view must know an agent before it hears that agent's request.
        this.sendChanged();
        this.orgMessages.emit(change);
      }),
    );
  }

  subscribe(topic: string, input: unknown, listener: (message: unknown) => void): Disposable {
    const topics: Record<keyof Topics, () => Disposable> = {
      org: () => this.watchOrg(orgInput.parse(input), listener),
      run: () =>
        watchRun(this.runs.open(runInput.parse(input).id), listener, (error) => this.org.services.onError(error)),
      transcript: () => this.watchTranscript(this.member(input), listener),
      slack: () => this.slack.watch(listener),
      terminal: () => this.watchTerminal(this.member(input), listener),
    };
    const watch = new Map(Object.entries(topics)).get(topic);
    if (!watch) throw new Refusal(`There is no topic "${topic}".`);
    return watch();
  }

  /** Sends the problems and the overview, each only if it differs from what was last sent. */
  sendSummaries(): void {
    // Whoever subscribes later begins with a snapshot.
    if (!this.orgMessages.isHeard) return void (this.sent = {});
    const [problems, overview] = [this.problems(), overviewOf(this.org, this.goals.summaries)];
    if (!isDeepStrictEqual(overview, this.sent.overview)) this.orgMessages.emit({ kind: 'overview', overview });
    if (!isDeepStrictEqual(problems, this.sent.problems)) this.orgMessages.emit({ kind: 'problems', problems });
    this.sent = { problems, overview };
  }

  dispose(): void {
    this.disposables.dispose();
    this.sendChanged();
    clearTimeout(this.timer);
  }

  private member(input: unknown): Member {
    return this.org.member(agentWithKey(this.org.state, agentInput.parse(input).agent));
  }

  private watchOrg({ attending, since = 0 }: Topics['org']['input'], listener: Listener<'org'>): Disposable {
    const subscription = new Disposables();
    if (attending) subscription.add(this.org.services.gate.attend());
    const isPast = ({ run, killed }: AgentRecord): boolean =>
      killed && run !== undefined && this.runs.has(run) && (this.runs.summary(run).endedAt ?? since) < since;
    const isAtRest = (agent: AgentRecord): boolean =>
      since > 0 && agent.mailbox.length === 0 && isPastThread(this.org.state, agent);
    const agents = this.org.agents
      .filter((agent) => !isPast(agent) && !isAtRest(agent))
      .map((agent) => viewOf(this.org, agent));
    const staffed = new Set(agents.map(({ run }) => run));
    const runs = this.runs.all.filter(({ id, endedAt }) => endedAt === undefined || staffed.has(id));
    listener({
      kind: 'snapshot',
      agents,
      requests: this.org.services.gate.requests,
      problems: this.problems(),
      runs,
      overview: overviewOf(this.org, this.goals.summaries),
    });
    subscription.add(this.orgMessages.on(listener));
    return subscription;
  }

  private watchTranscript({ chat: { transcript } }: Member, listener: Listener<'transcript'>): Disposable {
    listener({ kind: 'snapshot', page: transcript.page(FIRST_PAGE) });
    return transcript.onRecords.on((records) => listener({ kind: 'records', records }));
  }

  private watchTerminal({ terminal }: Member, listener: Listener<'terminal'>): Disposable {
    listener({ kind: 'snapshot', data: terminal.scrollback });
    return terminal.onOutput.on((data) => listener({ kind: 'output', data }));
  }

  private mark<T>(changed: Set<T>, item: T): void {
    changed.add(item);
    this.timer ??= setTimeout(() => {
      void this.org.services.stored().then(() => {
        this.timer = undefined;
        this.sendChanged();
      });
    }, BATCH_MS);
  }

  private sendChanged(): void {
    if (!this.orgMessages.isHeard) {
      this.changed.clear();
      this.changedRuns.clear();
      this.sent = {};
    }
    for (const id of this.changedRuns)
      if (this.runs.has(id)) this.orgMessages.emit({ kind: 'run', run: this.runs.summary(id) });
    this.changedRuns.clear();
    if (this.changed.size === 0) return;
    const keys = [...this.changed].sort((a, b) => a - b);
    this.changed.clear();
    const { agents } = this.org.state;
    this.orgMessages.emit({
      kind: 'agents',
      changed: keys.flatMap((key) => agents.get(key) ?? []).map((agent) => viewOf(this.org, agent)),
      removed: keys.filter((key) => !agents.has(key)),
    });
    this.sendSummaries();
  }
}
