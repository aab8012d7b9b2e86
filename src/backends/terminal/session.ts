import type { Exit, Launch } from '../../system/child';
import type { TerminalCommand } from '../../system/terminal/agent-terminal';
import type { BackendContext } from '../contract';
import { startFailure } from '../start-failure';
import { afterInput, isOpen, type Draft } from './draft';
import { keysIn, withoutAnswers } from './keys';
import type { Screen } from './screen';

/** How long an echo may take. Until then the screen says nothing about the user's last key. */
const ECHO_MS = 1000;

/** A running program, with its screen and the keyboard that Cadre shares with the user. */
export class Session {
  /** Set once the last of its output shows. */
  exit: Exit | undefined;
  /** How often its screen's text has changed. */
  changes = 0;
  private changedAt = performance.now();
  /** When the user last pressed a key. */
  typedAt = -Infinity;
  private draft: Draft | undefined;
  /** The user's keys, while Cadre has the keyboard. */
  private held: string | undefined;
  private command: TerminalCommand | undefined;
  /** A query can arrive before the start is reported. */
  private unsent = '';
  private finished: Promise<void> = Promise.resolve();

  private constructor(readonly screen: Screen) {}

  static async start(context: BackendContext, line: string, launch: Launch): Promise<Session> {
    // The emulator is large, and most folders never need it.
    const { Screen } = await import('./screen');
    const screen = new Screen();
    const session = new Session(screen);
    screen.answered.on((answer) => session.write(answer));
    screen.changed.on(() => {
      session.changes++;
      session.changedAt = performance.now();
      context.onScreenChange?.();
    });
    context.terminal.announce(line);
    const driver = { resize: screen.resize.bind(screen), type: session.userTypes.bind(session) };
    try {
      session.attach(await context.terminal.run(launch, (data) => screen.write(data), driver));
    } catch (error) {
      throw startFailure(error, launch);
    }
    return session;
  }

  /** Resolves when the program has exited, and all that it started is gone. */
  get ended(): Promise<void> {
    return this.finished;
  }

  get stillMs(): number {
    return performance.now() - this.changedAt;
  }

  get userIsTyping(): boolean {
    if (!this.draft) return false;
    if (performance.now() - this.typedAt < ECHO_MS || isOpen(this.draft, this.screen.view())) return true;
    this.draft = undefined;
    return false;
  }

  write(input: string): void {
    if (this.command) this.command.write(input);
    else this.unsent += input;
  }

  /** Keys that the user presses during `work` reach the program after it. */
  async withKeyboard<T>(work: () => Promise<T>): Promise<T> {
    this.held = '';
    try {
      return await work();
    } finally {
      const { held } = this;
      this.held = undefined;
      this.userTypes(held);
    }
  }

  async end(): Promise<void> {
    await this.command?.end();
    await this.finished;
  }

  private attach(command: TerminalCommand): void {
    this.command = command;
    this.changedAt = performance.now();
    if (this.unsent) command.write(this.unsent);
    this.finished = command.exited.then(async (exit) => {
      await this.screen.drawn();
      this.exit = exit;
      await command.end();
    });
  }

  private userTypes(input: string): void {
    const keys = withoutAnswers(input);
    if (this.held !== undefined) this.held += keys;
    else if (keys) {
      if (keysIn(keys).length > 0) this.typedAt = performance.now();
      this.draft = afterInput(this.draft, keys, this.screen.view());
      this.write(keys);
    }
  }
}
