import readline from 'node:readline/promises';
import type { Client } from '../controller/client';
import { Mirror } from '../controller/mirror';
import type { PermissionRequest } from '../permissions/action';
import { describeWish } from '../permissions/describe';
import type { Disposable } from '../system/disposable';
import { messageOf } from '../system/errors';
import { holdOutput, tell } from './output';

export function canPrompt(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Puts permission requests to the person at the terminal, one at a time. One answered elsewhere is dropped. */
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

async function askPerson(
  agent: string,
  request: PermissionRequest,
  signal: AbortSignal,
): Promise<{ answer: 'once' | 'always' | 'deny'; reason?: string }> {
  const always = request.always === undefined ? '' : `  a  always allow ${request.always}\n`;
  tell(
    `\n${agent} wants to ${describeWish(request)}\n  y  allow once\n${always}  n  deny; add a reason after it if you like`,
  );
  const held = holdOutput();
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  // While readline has the keys, Ctrl-C raises no signal by itself.
  terminal.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));
  try {
    for (;;) {
      const typed = await terminal.question(`Allow? [${always ? 'y/a/n' : 'y/n'}] `, { signal });
      const [, word = '', reason] = /^\s*(\S*)\s*(.*)$/.exec(typed) ?? [];
      if (/^y(es)?$/i.test(word)) return { answer: 'once' };
      if (/^a(lways)?$/i.test(word) && always) return { answer: 'always' };
      if (/^no?[,:.]?$/i.test(word)) return { answer: 'deny', reason };
    }
  } catch (error) {
    // Ctrl-D: the person will not answer, and the agent must not wait for ever.
    if (signal.aborted) throw error;
    return { answer: 'deny' };
  } finally {
    terminal.close();
    held.dispose();
  }
}
