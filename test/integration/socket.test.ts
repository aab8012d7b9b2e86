import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import type { RawClient } from '../../src/controller/client';
import { remoteHost, serveCalls } from '../../src/controller/socket/calls';
import { Refusal } from '../../src/operations/refusal';
import { Emitter } from '../../src/system/emitter';
import { closeHosts, host } from '../support/host';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe("the controller's socket", () => {
  const sockets: net.Socket[] = [];
  afterEach(() => {
    for (const socket of sockets.splice(0)) socket.destroy();
    return closeHosts();
  });

  /** Both ends of a real socket. `wait` answers once its signal aborts, and `news` is the only topic. */
  async function connected() {
    const signals: AbortSignal[] = [];
    const news = new Emitter<unknown>();
    const watching = new Set<unknown>();
    const errors: string[] = [];
    const served: RawClient = {
      async call(name, input, signal) {
        if (name === 'echo') return input;
        if (name !== 'wait') throw name === 'refuse' ? new Refusal('No.') : new Error('It broke.');
        signals.push(signal);
        if (!signal.aborted) await once(signal, 'abort');
        return 'aborted';
      },
      subscribe(topic, input, listener) {
        if (topic !== 'news') throw new Refusal('No such topic.');
        const subscription = news.on(listener);
        watching.add(input);
        return { dispose: () => watching.delete(input) && subscription.dispose() };
      },
    };
    const address = path.join(scratchDir(), 's');
    const server = net.createServer().listen(address);
    const near = net.connect(address);
    const [far] = await once(server, 'connection');
    server.close();
    for (const socket of [near, far]) sockets.push(socket.on('error', () => undefined));
    const announceMove = serveCalls(far, served);
    return { ...remoteHost(near, (error) => errors.push(error)), near, announceMove, signals, news, watching, errors };
  }

  it('aborts the handler of a cancelled call, and no other', async () => {
    const { client, signals } = await connected();
    const [first, second] = [new AbortController(), new AbortController()];
    const calls = [first, second].map(({ signal }) => client.call('wait', {}, signal));
    await until('both handlers', () => signals.length === 2);
    first.abort();
    assert.equal(await calls[0], 'aborted');
    assert.equal(signals[1].aborted, false);
    second.abort();
    assert.equal(await calls[1], 'aborted');
    assert.equal(await client.call('wait', {}, AbortSignal.abort()), 'aborted');
  });

  it("ends an attached window's wait for an agent, which works on", async () => {
    const workspace = createWorkspace();
    workspace.script({ slow: [{ waitFor: 'go' }, { say: 'Done.' }] });
    await host(workspace);
    const window = await host(workspace);
    assert.equal(window.connection.controller, undefined);
    await window.say('slow');
    const cancel = new AbortController();
    const waiting = window.call('await_answer', {}, cancel.signal);
    await workspace.waiting('ea', 'go');
    cancel.abort();
    await assert.rejects(waiting, /before the agents had finished/);
    workspace.signal('go');
    assert.equal((await window.settle()).output, 'Done.');
  });

  it('aborts the calls and ends the subscriptions of a client that goes away', async () => {
    const { client, near, signals, watching, errors } = await connected();
    client.subscribe('news', 1, () => undefined);
    const call = client.call('wait', {});
    await until('the handler', () => signals[0]);
    near.destroy();
    await assert.rejects(call, /The Cadre that held this folder has ended/);
    await assert.rejects(client.call('echo', 1), /The Cadre that held this folder has ended/);
    await until('the host to let go', () => signals[0].aborted && watching.size === 0);
    assert.deepEqual(errors, []);
  });

  it('gives results and errors as a controller in this process does', async () => {
    const { client, errors } = await connected();
    for (const value of [undefined, null, 0, ['é']]) assert.deepEqual(await client.call('echo', value), value);
    await assert.rejects(client.call('refuse', {}), (error) => error instanceof Refusal && error.message === 'No.');
    await assert.rejects(client.call('fail', {}), (e: Error) => !(e instanceof Refusal) && e.message === 'It broke.');
    client.subscribe('weather', {}, () => undefined);
    assert.equal(await until('the refusal', () => errors[0]), 'No such topic.');
  });

  it('ends a subscription that is disposed of, also before it has begun', async () => {
    const { client, watching } = await connected();
    client.subscribe('news', 'at once', () => undefined).dispose();
    const later = client.subscribe('news', 'later', () => undefined);
    client.subscribe('news', 'kept', () => undefined);
    await until('the subscriptions', () => watching.has('kept'));
    later.dispose();
    await until('two to end', () => watching.size === 1);
    assert.ok(watching.has('kept'));
  });

  it('delivers each message as it was when sent, and the word of a handover, before it reports the end', async () => {
    const { client, news, watching, announceMove, lost, isMoving } = await connected();
    const received = [];
    client.subscribe('news', 1, (message) => received.push(message));
    await until('the subscription', () => watching.size === 1);
    const state = { n: 0 };
    for (; state.n < 1000; state.n++) news.emit(state);
    announceMove();
    await lost;
    assert.deepEqual(
      received,
      Array.from({ length: 1000 }, (_, n) => ({ n })),
    );
    assert.ok(isMoving());
  });

  it('cuts off a peer that sends anything but JSON-RPC', async () => {
    for (const line of ['hello', '{"kind":"call","id":1}', '{"jsonrpc":"2.0","id":1,"method":"$/cancelRequest"}']) {
      const { near, lost, isMoving } = await connected();
      near.write(`${line}\n`);
      await lost;
      assert.equal(isMoving(), false);
    }
  });
});
