import type * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { oneLine } from '../../system/excerpt';
import type { RunSummary } from '../../teams/view';
import { QuestionFeed } from '../chat/questions';
import type { Folder } from '../folder';
import { boardOf, cardsOf, PREVIEW, questionsOf, RECENT_RUNS } from './board';
import { LastLook } from './last-look';
import type { Board, Update } from './protocol';

/** Thirty streaming agents change faster than it is worth drawing. */
const BATCH_MS = 100;
const NEWS_MS = 1000;
const NEWS_LINES = 40;
/** A terminal agent's report is a code block, whose marks would fill the one line that is shown. */
const FENCES = /`{3,}\w*/g;

export interface FeedServices {
  workspaceState: vscode.Memento;
  log: vscode.LogOutputChannel;
}

/** Tells a page about a folder's active EA: everything once, then only what changes. */
export class DashboardFeed implements Disposable {
  private readonly changes: Disposable;
  private transcript: Disposable | undefined;
  private batch: NodeJS.Timeout | undefined;
  private newsTimer: NodeJS.Timeout | undefined;
  private look: LastLook | undefined;
  private pastRuns: RunSummary[] = [];
  private readonly sentParts = new Map<string, string>();
  private sentCards = new Map<number, string>();
  private readonly questions = new QuestionFeed((update) => this.post(update));

  constructor(
    readonly folder: Folder,
    private readonly post: (update: Update) => void,
    private readonly services: FeedServices,
    private looking: boolean,
  ) {
    this.changes = folder.onDidChange(() => (this.batch ??= setTimeout(() => this.refresh(), BATCH_MS)));
    this.refresh();
  }

  watch(agent: number): void {
    this.transcript?.dispose();
    this.transcript = this.folder.agents.has(agent)
      ? this.folder.client.subscribe('transcript', { agent }, (message) =>
          this.post({ kind: 'transcript', agent, message }),
        )
      : undefined;
  }

  setLooking(looking: boolean): void {
    if (looking === this.looking) return;
    this.looking = looking;
    this.look?.setLooking(looking);
    if (looking) this.inBackground(this.offerNews());
  }

  markRead(): Promise<void> {
    this.look?.markRead();
    return this.offerNews();
  }

  dispose(): void {
    this.look?.setLooking(false);
    this.look = undefined;
    clearTimeout(this.batch);
    clearTimeout(this.newsTimer);
    this.changes.dispose();
    this.transcript?.dispose();
  }

  private refresh(): void {
    this.batch = undefined;
    this.followEa();
    this.offer(boardOf(this.folder, this.pastRuns));
    this.offerCards();
    this.questions.offer(questionsOf(this.folder));
    this.newsTimer ??= setTimeout(() => {
      this.newsTimer = undefined;
      this.inBackground(this.offerNews());
    }, NEWS_MS);
  }

  private followEa(): void {
    const ea = this.folder.overview?.activeEa;
    if (ea === undefined || ea === this.look?.ea) return;
    this.look?.setLooking(false);
    this.look = new LastLook(this.services.workspaceState, this.folder.uri.toString(), ea);
    if (this.looking) this.look.setLooking(true);
    this.offer({ news: { latest: [], total: 0 } });
    this.inBackground(this.offerNews());
    this.inBackground(this.offerPastRuns());
  }

  private offer(board: Partial<Board>): void {
    const changed = Object.entries(board).filter(([name, part]) => JSON.stringify(part) !== this.sentParts.get(name));
    for (const [name, part] of changed) this.sentParts.set(name, JSON.stringify(part));
    if (changed.length > 0) this.post({ kind: 'board', parts: Object.fromEntries(changed) });
  }

  private offerCards(): void {
    const cards = cardsOf(this.folder);
    const now = new Map(cards.map((card) => [card.key, JSON.stringify(card)]));
    const changed = cards.filter(({ key }) => now.get(key) !== this.sentCards.get(key));
    const removed = [...this.sentCards.keys()].filter((key) => !now.has(key));
    if (changed.length + removed.length > 0) this.post({ kind: 'cards', changed, removed });
    this.sentCards = now;
  }

  private async offerPastRuns(): Promise<void> {
    const { look } = this;
    const { runs } = await this.folder.client.call('list_runs', { limit: 2 * RECENT_RUNS });
    if (look !== this.look) return;
    this.pastRuns = runs;
    this.offer(boardOf(this.folder, runs));
  }

  private async offerNews(): Promise<void> {
    const { look } = this;
    if (!look) return;
    const { since } = look;
    const listed = await this.folder.client.call('list_happenings', { since });
    const happenings = [...listed.happenings, ...listed.results].sort((a, b) => a.at - b.at);
    if (look !== this.look || since !== look.since) return;
    const latest = happenings
      .slice(-NEWS_LINES)
      .reverse()
      .map((happening) => ({ ...happening, text: oneLine(happening.text.replace(FENCES, ''), PREVIEW) }));
    this.offer({ news: { since, latest, total: happenings.length } });
  }

  private inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => this.services.log.error(`The dashboard could not be updated: ${messageOf(error)}`));
  }
}
