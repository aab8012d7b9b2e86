import { stripVTControlCharacters } from 'node:util';
import { settlesWithin } from '../system/abort';
import { describeExit, type Environment, type Processes } from '../system/child';
import type { Clock } from '../system/clock';
import { fenced } from '../system/excerpt';
import { redact } from '../system/redact';
import { shellLaunch } from '../system/shell-line';
import type { Terminal } from '../system/terminal/agent-terminal';

/** Test runners put the first failure near the start, and the summary at the end. */
const [HEAD, TAIL] = [3000, 9000];
/** Kept beyond what is shown, so that a cut cannot hide the start of a secret from redaction. */
const MARGIN = 4000;
const SHOWN_LIMIT = 1_000_000;
const DRAIN_MS = 1000;

export type Display = Pick<Terminal, 'announce' | 'print'>;

export interface ScriptPlace {
  processes: Pick<Processes, 'spawn'>;
  cwd: string;
  env: Environment;
  timeoutSeconds: number;
  clock: Clock;
  signal: AbortSignal;
  display?: Display;
}

/** A command's output without its colours and secrets. */
export function readable(output: string): string {
  return redact(stripVTControlCharacters(output));
}

/** Runs a hook or a `setup` or `verify` line, and ends all that it started. Gives the evidence if it failed. Rejects on abort. */
export async function runScript(line: string, place: ScriptPlace): Promise<string | undefined> {
  const { processes, timeoutSeconds, clock, signal, display } = place;
  signal.throwIfAborted();
  display?.announce(line);
  const child = await processes.spawn(shellLaunch(line, place));
  child.stdin.on('error', () => undefined).end();
  const output = { head: '', tail: '', length: 0 };
  const closed = [child.stdout, child.stderr].map((pipe) => {
    pipe.setEncoding('utf8').on('data', (text: string) => {
      if (output.length < SHOWN_LIMIT) display?.print(text);
      output.head += text.slice(0, Math.max(0, HEAD + MARGIN - output.length));
      output.tail = (output.tail + text).slice(-(HEAD + TAIL + MARGIN));
      output.length += text.length;
    });
    return new Promise((resolve) => pipe.on('end', resolve).on('error', resolve));
  });
  const inTime = await settlesWithin(child.exited, timeoutSeconds * 1000, signal, clock);
  await child.end();
  await settlesWithin(Promise.all(closed), DRAIN_MS);
  signal.throwIfAborted();

  const exit = await child.exited;
  if (inTime && exit.code === 0) return undefined;
  const said =
    output.length === output.tail.length
      ? readable(output.tail)
      : `${readable(output.head).slice(0, HEAD)}\n…\n${readable(output.tail).slice(-TAIL)}`;
  const ending = inTime ? describeExit(exit) : `did not end within ${timeoutSeconds} s (landing.timeoutSeconds)`;
  return `\`${redact(line)}\` ${ending}.${said.trim() && `\n${fenced(said.trim())}`}`;
}
