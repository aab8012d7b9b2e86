import type { IPty } from '@lydell/node-pty';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Exit, TerminalChild } from '../child';
import { Deferred } from '../deferred';
import type { WatchedTree } from '../guard/link';

/** What node-pty 1.2.0-beta.18 has no public way to learn or to do. */
interface Internals {
  _agent: { exitCode?: number; _conoutSocketWorker: { dispose(): void } };
}

const LOOK_MS = 200;
/** The console host asks what kind of terminal this is, and holds the program up for seconds unless it is told. */
const [WHICH_TERMINAL, A_PLAIN_ONE] = ['\x1b[c', '\x1b[?1;0c'];

/**
 * A terminal on Windows that was opened with `useConptyDll`. That console host leaves when the last program on it does,
 * whereas the one of Windows stays for as long as this process, because node-pty forgets it when its first program exits.
 */
export async function followConpty(
  terminal: IPty,
  tree: WatchedTree,
  onOutput: (data: string) => void,
): Promise<TerminalChild> {
  const { _agent: agent } = terminal as IPty & Internals;
  const [exited, closed] = [new Deferred<Exit>(), new Deferred()];
  const state = { isOpen: true, isQuiet: false, wasAsked: false };
  terminal.onData((data) => {
    const asks = !state.wasAsked && data.includes(WHICH_TERMINAL);
    if (asks) setImmediate(() => terminal.write(A_PLAIN_ONE));
    Object.assign(state, { isQuiet: false, wasAsked: state.wasAsked || asks });
    onOutput(asks ? data.replace(WHICH_TERMINAL, '') : data);
  });
  terminal.onExit(() => {
    state.isOpen = false;
    terminal.kill();
    agent._conoutSocketWorker.dispose();
    closed.resolve();
  });

  // The program starts once a worker thread reads its output.
  while (state.isOpen && terminal.pid === 0) await sleep(5);
  const { pid } = terminal;
  if (pid !== 0) tree.setRoot({ pid, running: true });
  void (async () => {
    while (agent.exitCode === undefined) await sleep(state.isOpen ? LOOK_MS : 5);
    tree.setRoot({ pid, running: false });
    // What it left in the background keeps the console open, so a pause in the output stands for its end.
    for (let looks = 0; state.isOpen && !state.isQuiet && looks < 5; looks++) {
      state.isQuiet = true;
      await Promise.race([closed.promise, sleep(LOOK_MS)]);
    }
    exited.resolve({ code: agent.exitCode, signal: null });
  })();

  return {
    exited: exited.promise,
    write(input) {
      if (state.isOpen) terminal.write(input);
    },
    resize({ columns, rows }) {
      if (agent.exitCode === undefined && columns > 0 && rows > 0) terminal.resize(columns, rows);
    },
    isAtWork: () => Promise.resolve(state.isOpen),
    release: () => closed.promise.then(() => tree.end()),
    async end() {
      await tree.end();
      // Closing the console also ends the orphans on it, which the guard cannot find.
      if (state.isOpen) terminal.kill();
    },
  };
}
