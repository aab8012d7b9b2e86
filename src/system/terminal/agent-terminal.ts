import stripAnsi from 'strip-ansi';
import type { Exit, Launch, Processes, TerminalChild, TerminalSize } from '../child';
import { Emitter } from '../emitter';

/** The agent's integrated terminal. */
export interface Terminal {
  /** Shows the line that heads a command's output. */
  announce(commandLine: string): void;
  /** Shows output of a command that the agent runs by itself. */
  print(text: string): void;
  /** Runs a program there, where the user can type into it. It asks no permission, and shows the output by itself. */
  run(launch: Launch, onOutput?: (data: string) => void): Promise<TerminalCommand>;
}

export interface TerminalCommand {
  readonly exited: Promise<Exit>;
  /** Types into it, as the user can. */
  write(input: string): void;
  /** After `exited`: frees its pty once all that it left running has ended, and resolves then. */
  release(): Promise<void>;
  /** Ends it, with whatever it left running. */
  end(): Promise<void>;
}

const SCROLLBACK_LIMIT = 200_000;

/** What an agent's integrated terminal shows, and the commands that run in it. A window only displays it. */
export class AgentTerminal implements Terminal {
  readonly onOutput = new Emitter<string>();
  /** Kept for a window that attaches later. */
  scrollback = '';
  private size: TerminalSize = { columns: 120, rows: 30 };
  private readonly started = new Set<TerminalChild>();
  private running: TerminalChild[] = [];

  constructor(private readonly processes: Processes) {}

  announce(commandLine: string): void {
    const onNewLine = this.scrollback === '' || this.scrollback.endsWith('\n');
    this.print(`${onNewLine ? '' : '\n'}\x1b[0;1m$ ${stripAnsi(commandLine)}\x1b[0m\n`);
  }

  print(text: string): void {
    this.show(text.replace(/\r?\n/g, '\r\n'));
  }

  async run(launch: Launch, onOutput?: (data: string) => void): Promise<TerminalCommand> {
    const child = await this.processes.spawnInTerminal(launch, this.size, (data) => {
      this.show(data);
      onOutput?.(data);
    });
    this.started.add(child);
    this.running.push(child);
    void child.exited.then(() => (this.running = this.running.filter((other) => other !== child)));
    return {
      exited: child.exited,
      write: (input) => child.write(input),
      release: () => child.release().finally(() => this.started.delete(child)),
      end: () => child.end().finally(() => this.started.delete(child)),
    };
  }

  /** The user's keys go to the newest command that still runs. */
  type(input: string): void {
    this.running.at(-1)?.write(input);
  }

  resize(size: TerminalSize): void {
    this.size = size;
    for (const child of this.running) child.resize(size);
  }

  /** Ends every command, with whatever it left running. */
  async endCommands(): Promise<void> {
    const children = [...this.started];
    this.started.clear();
    await Promise.all(children.map((child) => child.end()));
  }

  private show(data: string): void {
    this.scrollback += data;
    if (this.scrollback.length > 2 * SCROLLBACK_LIMIT) this.scrollback = this.scrollback.slice(-SCROLLBACK_LIMIT);
    this.onOutput.emit(data);
  }
}
