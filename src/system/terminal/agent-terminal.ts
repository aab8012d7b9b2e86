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
  run(launch: Launch, onOutput?: (data: string) => void, driver?: Driver): Promise<TerminalCommand>;
}

/** Whoever shares a program's keyboard with the user, and keeps a picture of its screen. */
export interface Driver {
  /** Called before the program starts, and at each change. */
  resize(size: TerminalSize): void;
  /** Gets the user's keys in the program's place, and passes them on. */
  type(keys: string): void;
}

export interface TerminalCommand {
  readonly exited: Promise<Exit>;
  /** Types into it, as the user can. */
  write(input: string): void;
  /** After `exited`: frees its pty once all that it left running has ended, and resolves then. */
  release(): Promise<void>;
  /** Whether it, or anything that it left behind, may still be running. */
  isAtWork(): Promise<boolean>;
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
  private running: { child: TerminalChild; driver?: Driver }[] = [];

  constructor(private readonly processes: Processes) {}

  announce(commandLine: string): void {
    const onNewLine = this.scrollback === '' || this.scrollback.endsWith('\n');
    this.print(`${onNewLine ? '' : '\n'}\x1b[0;1m$ ${stripAnsi(commandLine)}\x1b[0m\n`);
  }

  print(text: string): void {
    this.show(text.replace(/\r?\n/g, '\r\n'));
  }

  /** The same terminal, with its commands started by others. */
  through(processes: Processes): Terminal {
    return {
      announce: (commandLine) => this.announce(commandLine),
      print: (text) => this.print(text),
      run: (launch, onOutput, driver) => this.run(launch, onOutput, driver, processes),
    };
  }

  async run(
    launch: Launch,
    onOutput?: (data: string) => void,
    driver?: Driver,
    processes = this.processes,
  ): Promise<TerminalCommand> {
    const { size } = this;
    driver?.resize(size);
    const child = await processes.spawnInTerminal(launch, size, (data) => {
      this.show(data);
      onOutput?.(data);
    });
    this.started.add(child);
    this.running.push({ child, driver });
    // A window may have opened while the program started.
    if (size !== this.size) this.resize(this.size);
    void child.exited.then(() => (this.running = this.running.filter((other) => other.child !== child)));
    return {
      exited: child.exited,
      write: (input) => child.write(input),
      isAtWork: () => child.isAtWork(),
      release: () => child.release().finally(() => this.started.delete(child)),
      end: () => child.end().finally(() => this.started.delete(child)),
    };
  }

  /** The user's keys go to the newest command that still runs. */
  type(input: string): void {
    const newest = this.running.at(-1);
    if (newest?.driver) newest.driver.type(input);
    else newest?.child.write(input);
  }

  resize(size: TerminalSize): void {
    this.size = size;
    for (const { child, driver } of this.running) {
      driver?.resize(size);
      child.resize(size);
    }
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
