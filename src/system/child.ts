import type { Readable, Writable } from 'node:stream';

export type Environment = Record<string, string>;

/** A program to start without a shell. `env` is its whole environment. */
export interface Launch {
  command: string;
  args: string[];
  cwd: string;
  env: Environment;
  /** On Windows, `args` are joined as they are. cmd.exe does not undo the quoting that they would get. */
  verbatim?: boolean;
  /** All of its input. Giving it here makes the start cheaper, but then the output must be read as it comes. */
  stdin?: string;
}

export interface Exit {
  code: number | null;
  signal: string | null;
}

/** A living process of a started program's tree. */
export interface TreeMember {
  pid: number;
  parent: number;
  group: number;
  /** Tells it from a later process with the same pid. */
  started: number;
  /** Its words, joined by spaces. */
  commandLine: string;
}

export interface Child {
  readonly pid: number;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Settles when the process itself has ended, even if a descendant still holds its pipes. Never rejects. */
  readonly exited: Promise<Exit>;
  /** It and its descendants, orphans included. Undefined where the system cannot tell. */
  members(): Promise<TreeMember[] | undefined>;
  /** Ends the process and every descendant, and resolves when they are gone. Safe to call again, and after exit. */
  end(): Promise<void>;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

/** A program on a pseudoterminal. */
export interface TerminalChild {
  /** Settles after the last of its output was handed over. Never rejects. */
  readonly exited: Promise<Exit>;
  write(input: string): void;
  resize(size: TerminalSize): void;
  /** After `exited`: closes the terminal once all that the program left running has ended, and resolves then. */
  release(): Promise<void>;
  /** Whether the program, or anything that it left behind, may still be running. */
  isAtWork(): Promise<boolean>;
  /** As `Child.end`. */
  end(): Promise<void>;
}

/** Starts programs that cannot outlive this process. A failed start rejects with the system's error `code`. */
export interface Processes {
  spawn(launch: Launch): Promise<Child>;
  spawnInTerminal(launch: Launch, size: TerminalSize, onOutput: (data: string) => void): Promise<TerminalChild>;
  /** Ends everything that was started. */
  dispose(): Promise<void>;
}

export function describeExit({ code, signal }: Exit): string {
  return code === null ? `was ended by ${signal ?? 'a signal'}` : `exited with code ${code}`;
}
