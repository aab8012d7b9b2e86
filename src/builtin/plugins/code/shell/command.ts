import os from 'node:os';
import { settlesWithin } from '../../../../system/abort';
import { afterAwake } from '../../../../system/clock';
import type { Exit, Launch } from '../../../../system/child';
import type { Terminal, TerminalCommand } from '../../../../system/terminal/agent-terminal';
import type { OutputLog } from '../output-log';

export const CTRL_C = '\x03';
/** How long an interrupted command has to clean up before it is ended. */
const GRACE_MS = 2000;
const QUIET_MS = 1000;

/** One command in the terminal. */
export class Command {
  /** Absent while it runs. */
  code: number | undefined;
  overran = false;
  readonly exited: Promise<void>;

  private constructor(
    readonly line: string,
    readonly log: OutputLog,
    private readonly process: TerminalCommand,
    private readonly output: PtyOutput,
    maxSeconds: number | undefined,
  ) {
    const limit = maxSeconds === undefined ? undefined : afterAwake(maxSeconds * 1000, () => void this.overrun());
    this.exited = process.exited.then((exit) => {
      limit?.dispose();
      output.flush();
      this.code = exitCode(exit);
    });
  }

  static async start(
    terminal: Terminal,
    { line, launch, log, maxSeconds }: { line: string; launch: Launch; log: OutputLog; maxSeconds?: number },
  ): Promise<Command> {
    const output = new PtyOutput(log);
    terminal.announce(line);
    return new Command(line, log, await terminal.run(launch, (data) => output.push(data)), output, maxSeconds);
  }

  type(keys: string): void {
    this.process.write(keys);
  }

  /** A program that was typed into may answer and then wait for more, so this returns once it has gone quiet. */
  async untilQuiet(seconds: number, signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + seconds * 1000;
    for (let seen = -1; seen !== this.output.chunks && performance.now() < deadline;) {
      seen = this.output.chunks;
      if (await settlesWithin(this.exited, Math.min(seconds * 1000, QUIET_MS), signal)) return;
    }
  }

  /** Interrupts it, and ends it if that is not enough. */
  async stop(): Promise<void> {
    if (this.code !== undefined) return;
    this.type(CTRL_C);
    if (!(await settlesWithin(this.exited, GRACE_MS))) await this.end();
  }

  /** Resolves when the command and all that it left in the background have ended by themselves. */
  async released(): Promise<void> {
    await this.exited;
    await this.process.release();
  }

  async end(): Promise<void> {
    await this.process.end();
    await settlesWithin(this.exited, GRACE_MS);
  }

  private overrun(): Promise<void> {
    this.overran = true;
    return this.stop();
  }
}

/** Undoes the pty's CRLF. A closing carriage return waits for what follows it. */
class PtyOutput {
  chunks = 0;
  private held = '';

  constructor(private readonly log: OutputLog) {}

  push(data: string): void {
    const text = this.held + data;
    this.chunks++;
    this.held = text.endsWith('\r') ? '\r' : '';
    this.log.add(text.slice(0, text.length - this.held.length).replaceAll('\r\n', '\n'));
  }

  flush(): void {
    this.log.add(this.held);
    this.held = '';
  }
}

function exitCode({ code, signal }: Exit): number {
  return code ?? 128 + (Object.entries(os.constants.signals).find(([name]) => name === signal)?.[1] ?? 0);
}
