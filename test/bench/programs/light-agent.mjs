// An ACP agent with no library. "Stream COUNT" gets that many chunks of one message at once, "Stream COUNT at RATE" so
// many a second, and "Stream COUNT entries" as many thoughts and messages in turn.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
let cancelled = false;

async function stream({ sessionId, prompt }) {
  const [, count = 0, rate, entries] =
    /Stream (\d+)(?: at (\d+)| (entries))?/.exec(prompt.map(({ text }) => text).join('')) ?? [];
  const began = performance.now();
  cancelled = false;
  for (let n = 0; n < count && !cancelled; n++) {
    const text = entries ? `Entry **${n + 1}**.` : n % 50 === 49 ? 'x.\n\n' : 'abc ';
    const sessionUpdate = entries && n % 2 === 0 ? 'agent_thought_chunk' : 'agent_message_chunk';
    const update = { sessionUpdate, content: { type: 'text', text } };
    if (!send({ method: 'session/update', params: { sessionId, update } })) await once(process.stdout, 'drain');
    if (rate) await sleep(began + ((n + 1) * 1000) / rate - performance.now());
  }
  return { stopReason: cancelled ? 'cancelled' : 'end_turn' };
}

const answers = {
  initialize: () => ({ protocolVersion: 1 }),
  'session/new': () => ({ sessionId: 'only' }),
  'session/prompt': stream,
  'session/cancel': () => void (cancelled = true),
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = (await answers[method]?.(params)) ?? {};
  if (id !== undefined) send({ id, result });
});
