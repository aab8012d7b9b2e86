import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { client } from '@agentclientprotocol/sdk';
import fc from 'fast-check';
import { AgentProcess } from '../../src/backends/acp/agent-process';
import { Deferred } from '../../src/system/deferred';

const text = (n: number) => ({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: String(n) } });
const tool = (n: number) => ({ sessionUpdate: 'tool_call', toolCallId: String(n), title: 'Read' });
const line = (update: object) =>
  `${JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 's', update } })}\n`;

const sdk = (stream, take) =>
  client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void take(params.update))
    .connect(stream).closed;

/** As the SDK is when the event loop is busy. */
async function slowReader(stream, take) {
  for await (const { params } of stream.readable) {
    await nextTurn();
    await nextTurn();
    take(params.update);
  }
}

/** The numbers of the updates as they reach Cadre. After one with `pause`, the next comes in a later read. */
async function received(read, steps: { isText: boolean; pause: boolean }[]) {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const exit = new Deferred();
  const agent = new AgentProcess({ stdin, stdout, stderr, exited: exit.promise, end: async () => undefined });
  const seen: number[] = [];
  const take = (update) => seen.push(Number(update.toolCallId ?? update.content.text));
  agent.messages.onText = take;
  const finished = read(agent.stream, take);
  for (const [n, { isText, pause }] of steps.entries()) {
    stdout.write(line(isText ? text(n) : tool(n)));
    if (pause) await nextTurn();
  }
  for (const pipe of [stdout, stderr]) pipe.end();
  exit.resolve({ code: 0, signal: null });
  await finished;
  return seen;
}

describe("an ACP agent's text and other updates", () => {
  const scripts = fc.array(fc.record({ isText: fc.boolean(), pause: fc.boolean() }), { size: 'medium' });

  for (const [name, read] of Object.entries({ 'the SDK': sdk, 'a slow reader': slowReader })) {
    it(`all arrive in the order that they were written in, through ${name}`, () =>
      fc.assert(
        fc.asyncProperty(scripts, async (steps) => assert.deepEqual(await received(read, steps), [...steps.keys()])),
      ));
  }
});
