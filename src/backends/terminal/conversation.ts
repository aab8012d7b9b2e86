import { setImmediate as nextPoll, setTimeout as sleep } from 'node:timers/promises';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { describeExit } from '../../system/child';
import { afterAwake } from '../../system/clock';
import { fenced } from '../../system/excerpt';
import { LogTail } from '../../system/log-tail';
import { BackendError, type BackendContext, type Conversation, type TurnResult } from '../contract';
import { promptText } from '../prompt-text';
import { briefingOf, echoesOf, type Assistant } from './assistants';
import { CTRL_C, ENTER, pasted } from './keys';
import type { Session } from './session';

const POLL_MS = 25;
/** A screen that has been still for this long has been drawn. Assistants take an earlier Enter for part of a paste. */
const DRAWN_MS = 300;
/** How long to wait for a sign that may never come: a prompt, an echo, a pause in a screen that always moves. */
const PATIENCE_MS = 5000;
const MCP_MS = 30_000;
const DEFAULT_SETTLE_SECONDS = 15;
const SHOWN_SCROLLBACK = 200;

export class TerminalConversation implements Conversation {
  readonly id = undefined;
  readonly resumed = false;
  readonly modes = [];
  readonly ended: Promise<void>;
  private hadMail = false;
  private connected = false;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly label: string,
    private readonly context: BackendContext,
    private readonly session: Session,
    private readonly assistant: Assistant | undefined,
  ) {
    void context.mcp?.connected.then(() => (this.connected = true));
    // If the exit ends a turn, that turn reports its outcome first.
    this.ended = session.ended.then(() => this.turn).then(() => undefined);
  }

  prompt(content: ContentBlock[], signal: AbortSignal): Promise<TurnResult> {
    const result = this.takeTurn(content, signal);
    this.turn = Promise.allSettled([result]);
    return result;
  }

  screen(): string {
    return this.session.screen.text(SHOWN_SCROLLBACK);
  }

  waitsForPerson(): boolean {
    return this.isAsking() || this.session.userIsTyping;
  }

  setMode(): Promise<void> {
    return Promise.reject(new Error('A terminal agent has no modes. Change them in its terminal.'));
  }

  async dispose(): Promise<void> {
    await this.session.end();
    await this.ended;
  }

  private async takeTurn(content: ContentBlock[], signal: AbortSignal): Promise<TurnResult> {
    const { session, assistant, context } = this;
    const isFirst = !this.hadMail;
    if (isFirst) await this.started(signal);
    await this.ready(signal);
    if (this.goesOn(signal)) {
      const lead = isFirst && assistant ? briefingOf(assistant, context) : '';
      const appeared = session.screen.mark();
      await this.exchange(promptText(content, lead), signal);
      this.say(appeared());
    } else if (isFirst && session.exit) this.say(this.screen());

    if (signal.aborted) return { stopReason: 'cancelled' };
    if (!session.exit || session.exit.code === 0) return { stopReason: 'end_turn' };
    const log = new LogTail();
    log.add(this.screen());
    const last = log.shown();
    const message = `${this.label} ${describeExit(session.exit)}.${last && ` Its screen:\n${last}`}`;
    throw new BackendError({ kind: 'crashed', message });
  }

  /** What is typed before a program reads its terminal can be lost, or read in the wrong mode. */
  private async started(signal: AbortSignal): Promise<void> {
    const { session, assistant, context } = this;
    const { screen } = session;
    if (!assistant) {
      const prompts = () => screen.bracketsPastes || screen.isFullScreen || screen.view().cursor.column > 0;
      await this.until(() => prompts() || session.stillMs >= PATIENCE_MS, signal, 3 * PATIENCE_MS);
      return;
    }
    await this.until(() => screen.bracketsPastes && session.changes > 0, signal);
    const lacksServer = () => Boolean(context.mcp && assistant.takesMcp) && !this.connected && this.goesOn(signal);
    while (lacksServer()) {
      // It may start no server until its opening questions are answered.
      await this.answered(signal);
      await this.until(() => this.connected || this.isAsking(), signal, MCP_MS);
      if (!this.isAsking()) break;
    }
    if (lacksServer()) {
      this.notify('warning', `${this.label} has not connected to Cadre's MCP server, so it cannot delegate.`);
    }
    await this.until(() => session.stillMs >= 3 * DRAWN_MS, signal, PATIENCE_MS);
  }

  private async ready(signal: AbortSignal): Promise<void> {
    const { session } = this;
    do {
      await this.answered(signal);
      if (session.userIsTyping) {
        this.notify('info', 'Mail waits until you submit or clear the line that you are typing in the terminal.');
        await this.until(() => !session.userIsTyping, signal);
      }
      await this.until(
        () => Math.min(session.stillMs, performance.now() - session.typedAt) >= DRAWN_MS,
        signal,
        PATIENCE_MS,
      );
    } while (this.goesOn(signal) && (session.userIsTyping || this.isAsking()));
  }

  /** Pastes and submits. Returns the count of the screen's changes beyond which the program has reacted. */
  private async deliver(text: string, signal: AbortSignal): Promise<number> {
    const { session, assistant } = this;
    const { screen, changes } = session;
    // A pager or a monitor acts on each key. Anywhere else, what shows before Enter is only an echo.
    const actsOnKeys = screen.isFullScreen && !screen.bracketsPastes;
    const echoes = echoesOf(text, this.screen());
    const shows = () =>
      !text.trim() || (assistant ? echoesOf(text, this.screen()) > echoes : session.changes > changes);
    const submit = async (): Promise<boolean> => {
      if (!text.trim() || !shows()) session.write(pasted(text, screen.bracketsPastes));
      await this.until(shows, signal, PATIENCE_MS);
      await this.until(() => session.stillMs >= DRAWN_MS, signal, PATIENCE_MS);
      // No list of an assistant's questions is complete. Enter is safe only where the text has appeared.
      if (signal.aborted || (assistant && (this.isAsking() || !shows()))) return false;
      session.write(ENTER);
      this.hadMail = true;
      return true;
    };
    while (this.goesOn(signal)) {
      const { typedAt } = session;
      if ((await session.withKeyboard(submit)) || !this.goesOn(signal)) break;
      this.notify('warning', `${this.label} did not take its mail. Answer what it is asking in its terminal.`);
      await this.until(() => session.typedAt > typedAt || shows(), signal);
      await this.ready(signal);
    }
    return actsOnKeys ? changes : session.changes;
  }

  private async exchange(text: string, signal: AbortSignal): Promise<void> {
    const { session, context } = this;
    const unanswered = await this.deliver(text, signal);
    const submitted = performance.now();
    const settleMs = () => 1000 * (context.settleSeconds?.() ?? DEFAULT_SETTLE_SECONDS);
    const settled = () => Math.min(session.stillMs, performance.now() - submitted) >= settleMs();
    do {
      await this.answered(signal);
      await this.until(() => this.isAsking() || (session.changes > unanswered && settled()), signal);
    } while (this.goesOn(signal) && this.isAsking());
    if (!signal.aborted) return;
    const before = session.changes;
    session.write(CTRL_C);
    await this.until(() => session.changes > before && session.stillMs >= DRAWN_MS, undefined, PATIENCE_MS / 2);
  }

  private goesOn(signal: AbortSignal | undefined): boolean {
    return !signal?.aborted && !this.session.exit;
  }

  private isAsking(): boolean {
    return this.assistant?.question.test(this.session.screen.text(0)) ?? false;
  }

  private async answered(signal: AbortSignal): Promise<void> {
    if (!this.isAsking() || !this.goesOn(signal)) return;
    this.notify('warning', `${this.label} is asking something in its terminal. Answer it there.`);
    await this.until(() => !this.isAsking(), signal);
  }

  /** Also gives up when the program exits. */
  private async until(holds: () => boolean, signal: AbortSignal | undefined, limitMs = Infinity): Promise<void> {
    const limit = new AbortController();
    const timer = afterAwake(limitMs, () => limit.abort(), this.context.clock);
    try {
      while (this.goesOn(signal) && !limit.signal.aborted && !holds()) {
        await sleep(POLL_MS);
        // After a stall of this process the timer fires first, and output that is waiting would pass for stillness.
        await nextPoll();
        await this.session.screen.drawn();
      }
    } finally {
      timer.dispose();
    }
  }

  private say(text: string): void {
    if (!text.trim()) return;
    const content = { type: 'text', text: fenced(text, 'text') } as const;
    this.context.update({ sessionUpdate: 'agent_message_chunk', content });
  }

  private notify(severity: 'info' | 'warning', title: string): void {
    this.context.update({ sessionUpdate: 'notice', severity, title });
  }
}
