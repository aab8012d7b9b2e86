// The guard: starts the controller's children, and ends them all when its channel to the controller closes.
import { once } from 'node:events';
import type { Launch } from '../child';
import { codeOf, messageOf } from '../errors';
import { removeAddress } from './address';
import { carry } from './carry';
import type { Request } from './protocol';
import { Reports } from './reports';
import { connectStreams, startChild } from './start-child';
import { Trees } from './trees';

/** The exit of each running child. A tree is reported gone only after it, so that the root's pid is free by then. */
const exits = new Map<string, Promise<void>>();
const addresses = new Set(process.argv.slice(2));
const reports = new Reports(close);
let closing = false;

const trees = new Trees((tag) => {
  const exit = exits.get(tag) ?? Promise.resolve();
  // If the root could not be ended, there is no exit to wait for.
  const patience = setTimeout(() => reports.send({ kind: 'gone', tag }), 400);
  void exit.then(() => {
    clearTimeout(patience);
    reports.send({ kind: 'gone', tag });
  });
  if (closing && trees.size === 0) leave();
});

async function spawn(tag: string, launch: Launch, address: string | undefined): Promise<void> {
  if (address !== undefined) addresses.add(address);
  const sockets = address === undefined ? undefined : await connectStreams(address, tag);
  if (closing) throw new Error('Cadre is shutting down.');
  const child = startChild(launch, tag, sockets);
  const { pid } = child;
  if (pid === undefined) {
    // Rejects with the cause, which Node reports as an event.
    await once(child, 'spawn');
    return;
  }
  trees.watch(tag, { pid, running: true });
  reports[sockets ? 'send' : 'sendSoon']({ kind: 'started', tag, pid });
  const afterOutput = sockets ? (then: () => void) => then() : carry(child, launch.stdin ?? '', tag, reports);
  const exit = new Promise<void>((resolve) => {
    const exited = (code: number | null, signal: string | null): void => {
      if (trees.has(tag)) trees.watch(tag, { pid, running: false });
      afterOutput(() => {
        exits.delete(tag);
        reports.send({ kind: 'exited', tag, exit: { code, signal } });
        resolve();
      });
    };
    // On Windows, cross-spawn turns the exit of a cmd.exe that found no such program into an error.
    child.once('exit', exited).once('error', () => exited(1, null));
  });
  exits.set(tag, exit);
}

function handle(request: Request): void {
  const { tag } = request;
  switch (request.kind) {
    case 'spawn':
      spawn(tag, request.launch, request.address).catch((error: unknown) =>
        reports.send({ kind: 'failed', tag, message: messageOf(error), code: codeOf(error) }),
      );
      break;
    case 'watch':
      trees.watch(tag, request.root);
      if (closing) trees.end(tag);
      break;
    case 'release':
      trees.release(tag);
      break;
    case 'list':
      reports.send({ kind: 'members', tag, members: trees.members(tag) });
      break;
    case 'end':
      trees.end(tag);
  }
}

function close(): void {
  if (closing) return;
  closing = true;
  for (const address of addresses) removeAddress(address);
  if (trees.size === 0) leave();
  else trees.endAll();
}

/** Waits a moment for the children's exits, so that none is left as a zombie where init does not reap. */
function leave(): void {
  setTimeout(() => process.exit(), 400);
  void Promise.all(exits.values()).then(() => process.exit());
}

process.on('message', handle);
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, close);
if (process.connected) reports.send({ kind: 'ready' });
else close();
