import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { shortfallOf } from '../../agents/attempt';
import type { TurnOutcome } from '../../agents/events';
import { isEa } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import type { Answer } from '../../agents/threads';
import type { Goal, GoalNews } from '../../changes/goals/state';
import { SLACK_PROBLEM, type Problem } from '../../config/problem';
import { homeChannel, type SlackSettings } from '../../config/slack';
import { Refusal } from '../../operations/refusal';
import type { PermissionRequest } from '../../permissions/action';
import type { Ledger } from '../../store/journal';
import { Disposables, type Disposable } from '../../system/disposable';
import { Emitter } from '../../system/emitter';
import type { GoalWatch } from '../goals/watch';
import { cardFor, verdictOf, WITHDRAWN } from './card';
import { headsOf, isDue, placeOf, slackFold, type Letter, type SlackEvent, type SlackState } from './state';
import { chunksOf } from './text';

const OUTBOX_LIMIT = 1000;

/** The topic `slack`. The snapshot comes again whenever the settings or the secrets may have changed. */
export type SlackMessage = { kind: 'snapshot'; settings: SlackSettings } | { kind: 'outbox'; heads: Letter[] };

/** What the bridge last said of itself. */
export interface SlackStatus {
  state: 'off' | 'connecting' | 'connected';
  /** The name of the Slack workspace. */
  team?: string;
  problem?: string;
}

type Place = Pick<Letter, 'channel' | 'threadTs'>;

/** The controller's side of Slack: what is to be sent, and what was already taken in. The bridge does the talking. */
export class SlackOutbox implements Disposable {
  readonly onStatus = new Emitter();
  status: SlackStatus = { state: 'off' };
  private readonly ledger: Ledger<SlackState, SlackEvent>;
  private readonly messages = new Emitter<SlackMessage>();
  /** The ids of the EAs whose blocker Slack has heard of. */
  private readonly blocked = new Set<number>();
  private readonly disposables = new Disposables();

  constructor(
    private readonly org: Pick<Org, 'onRecorded' | 'services' | 'state'>,
    private readonly goals: Pick<GoalWatch, 'onNews'>,
  ) {
    this.ledger = org.services.ledger(slackFold);
  }

  get settings(): SlackSettings {
    return this.org.services.settings.current.slack;
  }

  get problems(): Problem[] {
    const { problem } = this.status;
    return problem === undefined ? [] : [{ severity: 'warning', message: SLACK_PROBLEM + problem }];
  }

  get waiting(): number {
    return [...this.ledger.state.outbox.values()].filter(isDue).length;
  }

  start(): void {
    const { org, disposables } = this;
    const { gate, settings } = org.services;
    // Requests end with their controller, which may have ended before it had queued the Slack messages for an answer.
    for (const { id } of [...this.ledger.state.outbox.values()]) this.settle(id, WITHDRAWN);
    for (const answer of org.state.answers) this.forward(answer);

    disposables.add(settings.onChange.on(() => this.messages.emit({ kind: 'snapshot', settings: this.settings })));
    disposables.add(this.goals.onNews.on(({ goal, news }) => this.announce(goal, news)));
    disposables.add(
      gate.onChange.on((change) =>
        change.kind === 'request' ? this.show(change.request) : this.settle(change.id, verdictOf(change.ruling)),
      ),
    );
    disposables.add(
      org.onRecorded.on((event) => {
        if (event.kind !== 'turn_ended') return;
        const answer = org.state.answers.findLast(({ outcome }) => outcome === event.outcome);
        if (answer) this.forward(answer, this.home);
        this.tellOfBlocker(org.state.agents.get(event.key));
      }),
    );
  }

  watch(listener: (message: SlackMessage) => void): Disposable {
    listener({ kind: 'snapshot', settings: this.settings });
    listener({ kind: 'outbox', heads: headsOf(this.ledger.state) });
    return this.messages.on(listener);
  }

  report(status: SlackStatus): void {
    this.status = status;
    for (const request of this.org.services.gate.requests) this.show(request);
    this.onStatus.emit();
  }

  knows(id: string): boolean {
    return this.ledger.state.known.has(id);
  }

  /** Resolves to how many messages it made of the text. */
  async say(place: Place, markdown: string): Promise<number> {
    if (this.waiting >= OUTBOX_LIMIT)
      throw new Refusal(`${OUTBOX_LIMIT} messages already wait for Slack. Tell the user in your answer instead.`);
    const letters = lettersOf(place, markdown);
    await this.record({ kind: 'queued', letters });
    return letters.length;
  }

  async record(event: SlackEvent): Promise<void> {
    await this.ledger.record(event);
    if (event.kind !== 'received') this.messages.emit({ kind: 'outbox', heads: headsOf(this.ledger.state) });
  }

  dispose(): void {
    this.disposables.dispose();
  }

  /** Absent without a bridge, so that nothing piles up for a Slack that nobody reads. */
  private get home(): Place | undefined {
    const channel = this.status.state === 'off' ? undefined : homeChannel(this.settings);
    return channel === undefined ? undefined : { channel };
  }

  /** An EA's answer goes to its Slack thread, and the watchdog's to `home`. */
  private forward(answer: Answer, home?: Place): void {
    const { id, agent, thread, outcome } = answer;
    const place = thread === undefined ? home : placeOf(thread);
    const speaker = this.org.state.agents.get(agent);
    if (!place || this.knows(id) || (thread !== undefined && !(speaker && isEa(speaker)))) return;
    const { answers } = this.org.state;
    const before = answers.slice(0, answers.indexOf(answer)).findLast((each) => each.agent === agent);
    const parts = [
      thread === undefined && `**The watchdog in ${path.basename(this.org.services.folder)} reports**`,
      outcome.answer,
      troubleOf(outcome, before?.outcome),
    ];
    this.note({ kind: 'queued', letters: lettersOf(place, parts.filter(Boolean).join('\n\n')), answer: id });
  }

  /** News goes to the goal's thread, or else to `home`, unless the question about its budget or its EA's answer says it. */
  private announce({ id, thread, answer, pull }: Goal, { text, status, cause }: GoalNews): void {
    const own = placeOf(thread);
    const place = own ?? this.home;
    const isAsked = this.org.services.gate.requests.some(
      (request) =>
        request.action.kind === 'budget' && request.action.goal === id && this.ledger.state.outbox.has(request.id),
    );
    if (!place || isAsked || (own && cause === 'agent' && answer?.error !== undefined)) return;
    const command = cause === 'budget' ? 'resume' : status === 'ready' ? 'land' : 'status';
    const folder = path.basename(this.org.services.folder);
    const next =
      pull?.url !== undefined && status !== 'needs-you' ? '' : `\nNext, in ${folder}: \`cadre ${command} ${id}\``;
    this.note({ kind: 'queued', letters: lettersOf(place, text + next) });
  }

  /** When a budget is spent, no turn runs that could say so, and someone who is away would wait for ever. */
  private tellOfBlocker(agent: AgentRecord | undefined): void {
    if (!agent) return;
    const blocker = this.org.services.blocker(agent.ea);
    const place = placeOf(agent.thread) ?? this.home;
    if (!blocker) this.blocked.delete(agent.ea);
    if (!blocker || !place || this.blocked.has(agent.ea)) return;
    this.blocked.add(agent.ea);
    this.note({ kind: 'queued', letters: lettersOf(place, `⚠ The work is paused. ${blocker.message}`) });
  }

  private show(request: PermissionRequest): void {
    const { org, home } = this;
    const agent = org.state.agents.get(request.agent);
    const isAnswerable = this.settings.allowedUsers.length > 0;
    if (!home || !agent || !isAnswerable || this.ledger.state.outbox.has(request.id)) return;
    const card = cardFor(request, agent.name, path.basename(org.services.folder));
    const text = `${agent.name} ${request.action.kind === 'question' ? 'has a question' : 'needs permission'}`;
    const letter = { id: request.id, at: Date.now(), ...(placeOf(agent.thread) ?? home), text, card };
    this.note({ kind: 'queued', letters: [letter] });
  }

  private settle(id: string, verdict: string): void {
    const card = this.ledger.state.outbox.get(id)?.card;
    if (card && card.verdict === undefined) this.note({ kind: 'settled', id, verdict });
  }

  private note(event: SlackEvent): void {
    this.record(event).catch((error: unknown) => this.org.services.onError(error));
  }
}

/** A limit is told once, however often the agent tries again. */
function troubleOf(outcome: TurnOutcome, before: TurnOutcome | undefined): string | undefined {
  const shortfall = outcome.end === 'stopped' || outcome.isRepeated ? undefined : shortfallOf(outcome);
  if (shortfall === undefined) return undefined;
  if (outcome.fault?.kind === 'limited') return before?.fault?.kind === 'limited' ? undefined : `⏳ ${shortfall}`;
  return `⚠ Not finished. ${shortfall}${outcome.fault ? '\n\nWrite again to have it try again.' : ''}`;
}

function lettersOf(place: Place, markdown: string): Letter[] {
  return chunksOf(markdown).map((text) => ({ id: randomUUID(), at: Date.now(), ...place, text }));
}
