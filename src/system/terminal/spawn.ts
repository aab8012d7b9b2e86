import type * as NodePty from '@lydell/node-pty';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { finished } from 'node:stream/promises';
import type { Exit, Launch, TerminalChild, TerminalSize, TreeMember } from '../child';
import { withoutBatchFile } from '../cmd-line';
import { messageOf } from '../errors';
import { oneLine } from '../excerpt';
import { findProgram } from '../find-program';
import { Deferred } from '../deferred';
import type { GuardLink } from '../guard/link';
import { withTag } from '../guard/tags';
import { followConpty } from './conpty';
import { EndMarker } from './end-marker';

type Output = (data: string) => void;
type Guard = Pick<GuardLink, 'watch' | 'spawn'>;

let ptyModule: Promise<typeof NodePty | undefined> | undefined;

/** Output is a terminal's: stderr is merged in, and lines end in CRLF. A signal shows as exit code 128 + its number. */
export async function spawnInTerminal(
  link: Guard,
  launch: Launch,
  size: TerminalSize,
  onOutput: Output,
): Promise<TerminalChild> {
  const program = { ...launch, command: await locate(launch) };
  const pty = await (ptyModule ??= loadPty());
  const open = (what: Launch, output: Output): Promise<TerminalChild> =>
    pty ? openPty(pty, link, what, size, output) : openPipes(link, what, output);
  if (process.platform === 'win32') return open(withoutBatchFile(program), onOutput);

  const exited = new Deferred<Exit>();
  const marker = new EndMarker(onOutput, (code) => exited.resolve({ code, signal: null }));
  const shell = await open(marker.wrap(program), (data) => marker.push(data));
  void shell.exited.then((exit) => {
    marker.flush();
    exited.resolve(exit);
  });
  return { ...shell, exited: exited.promise };
}

/** A pty reports a failed start only as text on the screen, so the usual causes are looked for first. */
async function locate(launch: Launch): Promise<string> {
  await fs.access(path.resolve(launch.cwd) + path.sep);
  const found = await findProgram(launch.command, launch);
  if (found) return found;
  if (launch.command.includes('/')) await fs.access(path.resolve(launch.cwd, launch.command), fs.constants.X_OK);
  throw Object.assign(new Error(`spawn ${launch.command} ENOENT`), { code: 'ENOENT' });
}

/** Why programs get pipes instead of a terminal, if they do. */
export function ptyFailure(): Promise<string | undefined> {
  return import('@lydell/node-pty').then(
    () => undefined,
    (error: unknown) => oneLine(messageOf(error), 200),
  );
}

async function loadPty(): Promise<typeof NodePty | undefined> {
  try {
    return await import('@lydell/node-pty');
  } catch (error) {
    process.emitWarning(`Commands will run without a terminal, because node-pty did not load: ${messageOf(error)}`);
    return undefined;
  }
}

async function openPty(
  pty: typeof NodePty,
  link: Guard,
  { command, args, verbatim, cwd, env }: Launch,
  size: TerminalSize,
  onOutput: Output,
): Promise<TerminalChild> {
  const tree = await link.watch();
  let terminal: NodePty.IPty;
  try {
    const options = { name: env.TERM ?? 'xterm-256color', cols: size.columns, rows: size.rows, cwd: path.resolve(cwd) };
    terminal = pty.spawn(command, verbatim ? args.join(' ') : args, {
      ...options,
      env: withTag(env, tree.tag),
      useConptyDll: true,
    });
  } catch (error) {
    await tree.end();
    throw error;
  }
  if (process.platform === 'win32') return followConpty(terminal, tree, onOutput);
  const { pid } = terminal;
  const exited = new Deferred<Exit>();
  let open = true;
  tree.setRoot({ pid, running: true });
  terminal.onData(onOutput);
  terminal.onExit(({ exitCode, signal }) => {
    open = false;
    tree.setRoot({ pid, running: false });
    exited.resolve(signal ? { code: null, signal: signalName(signal) } : { code: exitCode, signal: null });
  });
  return {
    exited: exited.promise,
    write(input) {
      if (open) terminal.write(input);
    },
    resize({ columns, rows }) {
      if (open && columns > 0 && rows > 0) terminal.resize(columns, rows);
    },
    isAtWork: async () => hasWork(await tree.members(), pid),
    release: () => tree.release(),
    end() {
      open = false;
      return tree.end();
    },
  };
}

/** The root is the wrapper that keeps the terminal open, except on Windows. */
function hasWork(members: TreeMember[] | undefined, root: number): boolean {
  return members?.some(({ pid }) => pid !== root || process.platform === 'win32') ?? true;
}

function signalName(signal: number): string {
  return Object.entries(os.constants.signals).find(([, number]) => number === signal)?.[0] ?? String(signal);
}

/** Does by hand the little of a terminal's work that plain commands need: line ends, Ctrl-C and Ctrl-D. */
async function openPipes(link: Guard, launch: Launch, onOutput: Output): Promise<TerminalChild> {
  const child = await link.spawn(launch);
  const drained = Promise.allSettled(
    [child.stdout, child.stderr].map((stream) =>
      finished(stream.setEncoding('utf8').on('data', (data: string) => onOutput(data.replaceAll('\n', '\r\n')))),
    ),
  );
  return {
    exited: drained.then(() => child.exited),
    write(input) {
      if (input.includes('\x03')) void child.end();
      else if (input === '\x04') child.stdin.end();
      else child.stdin.write(input.replace(/\r\n?/g, '\n'));
    },
    resize: () => undefined,
    isAtWork: async () => hasWork(await child.members(), child.pid),
    release: () => child.release().then(() => child.end()),
    end: () => child.end(),
  };
}
