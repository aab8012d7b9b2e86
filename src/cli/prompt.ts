import readline from 'node:readline/promises';
import { Writable } from 'node:stream';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { InputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import { Mirror } from '../controller/mirror';
import type { PermissionRequest } from '../permissions/action';
import { describeWish } from '../permissions/describe';
import { escapeControls } from '../system/controls';
import type { Disposable } from '../system/disposable';
import { messageOf } from '../system/errors';
import { holdOutput, tell } from './output';
import { fillIn } from './questions';

/** A question takes an answer once it has been on screen, with no key pressed, for this long. */
const QUIET_MS = 600;
const CTRL_C = '\x03';

export function canPrompt(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Puts permission requests and questions to the person at the terminal, one at a time. One answered elsewhere is dropped. */
export function promptForRequests(client: Client): Disposable {
  const mirror = new Mirror();
  let asking: { id: string; abort: AbortController } | undefined;
  let disposed = false;

  function askNext(): void {
    const [request] = mirror.requests.values();
    if (asking || disposed || !request) return;
    const abort = new AbortController();
    asking = { id: request.id, abort };
    void askPerson(mirror.nameOf(request.agent), request, abort.signal)
      .then((answer) => client.call('answer_request', { id: request.id, ...answer }))
      .catch((error: unknown) => (abort.signal.aborted ? undefined : tell(messageOf(error))))
      .finally(() => {
        mirror.requests.delete(request.id);
        asking = undefined;
        askNext();
      });
  }

  const subscription = client.subscribe('org', { attending: true, since: Date.now() }, (message) => {
    mirror.apply(message);
    if (asking && !mirror.requests.has(asking.id)) asking.abort.abort();
    askNext();
  });
  return {
    dispose() {
      disposed = true;
      asking?.abort.abort();
      subscription.dispose();
    },
  };
}

type Reply = Omit<InputOf<'answer_request'>, 'id'>;
type Ask = (prompt: string, isSecret?: boolean) => Promise<string>;

export async function askPerson(agent: string, request: PermissionRequest, signal: AbortSignal): Promise<Reply> {
  const { action, title } = request;
  const always = request.always === undefined ? '' : `  a  always allow ${request.always}\n`;
  tell(
    action.kind === 'question'
      ? `\n${agent} asks: ${[escapeControls(title), action.url, '(Ctrl-D declines.)'].filter(Boolean).join('\n')}`
      : `\n${agent} wants to ${describeWish(request)}\n  y  allow once\n${always}  n  deny; add a reason after it if you like`,
  );
  const held = holdOutput();
  try {
    await dropTypeAhead(signal);
    const ask: Ask = (prompt, isSecret) => readLine(prompt, signal, isSecret);
    if (action.kind !== 'question') return await askPermission(ask, always !== '');
    const answers = await fillIn(ask, action);
    return answers ? { answer: 'once', answers } : { answer: 'deny' };
  } catch (error) {
    // Ctrl-D: the person will not answer, and the agent must not wait for ever.
    if (signal.aborted) throw error;
    return { answer: 'deny' };
  } finally {
    held.dispose();
  }
}

async function askPermission(ask: Ask, canAlways: boolean): Promise<Reply> {
  for (;;) {
    const [, word = '', reason] = /^\s*(\S*)\s*(.*)$/.exec(await ask(`Allow? [${canAlways ? 'y/a/n' : 'y/n'}] `)) ?? [];
    if (/^y(es)?$/i.test(word)) return { answer: 'once' };
    if (/^a(lways)?$/i.test(word) && canAlways) return { answer: 'always' };
    if (/^no?[,:.]?$/i.test(word)) return { answer: 'deny', reason };
  }
}

/** One line from the terminal. A secret is not echoed. */
export async function readLine(prompt: string, signal: AbortSignal, isSecret = false): Promise<string> {
  const output = isSecret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const terminal = readline.createInterface({ input: process.stdin, output, terminal: true });
  terminal.on('SIGINT', interrupt);
  if (isSecret) process.stderr.write(prompt);
  try {
    return await terminal.question(prompt, { signal });
  } finally {
    terminal.close();
    if (isSecret) process.stderr.write('\n');
  }
}

/** Keys that were typed before a question showed, or that were still meant for the last one, must not answer it. */
async function dropTypeAhead(signal: AbortSignal): Promise<void> {
  let dropped = 0;
  const drop = (keys: Buffer) => {
    dropped += 1;
    if (keys.includes(CTRL_C)) interrupt();
  };
  // Only in raw mode does the terminal hand over a line that is half typed.
  process.stdin.setRawMode(true).on('data', drop).resume();
  try {
    let before;
    do {
      before = dropped;
      await sleep(QUIET_MS, undefined, { signal });
      // After a stall, timers fire before the keys that came in the meantime are read.
      await setImmediate();
    } while (dropped > before);
  } finally {
    process.stdin.off('data', drop).pause().setRawMode(false);
  }
}

/** In raw mode, Ctrl-C raises no signal by itself. */
function interrupt(): void {
  process.emit('SIGINT', 'SIGINT');
}
