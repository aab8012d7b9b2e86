import assert from 'node:assert/strict';
import type { Memory } from '../../../src/builtin/memory';
import { plugin, scripted, tool } from './script';

const price = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const words = { type: 'text-delta', id: '0', delta: 'word '.repeat(70) };
const finish = (unified: string, inputTokens: object) => ({
  type: 'finish',
  finishReason: { unified },
  usage: { inputTokens, outputTokens: { total: 1000 } },
});

/** An agent whose model streams these events, with the cost that it reported last and the usage that it saved last. */
function streaming(events: () => Iterable<object>, options = {}) {
  let saved: Memory;
  const run = scripted([], { price, modelRetries: 0, onMemory: (memory) => void (saved = memory), ...options });
  run.model.doStream = async () => ({ stream: ReadableStream.from(events()) });
  return { ...run, cost: () => reportedCost(run), saved: () => saved.usage };
}

const reportedCost = ({ updates }) => updates.findLast(({ cost }) => cost)?.cost.amount;

describe('what the built-in agent spends', () => {
  const cached = () => [words, finish('stop', { total: 100_000, cacheRead: 80_000, cacheWrite: 16_000 })];

  it('prices cached tokens by themselves, and counts them once', async () => {
    const run = streaming(cached);
    assert.deepEqual((await run.agent.run('Go')).tokenUsage, { input_tokens: 100_000, output_tokens: 1000 });
    assert.equal(run.cost(), (4000 * 3 + 80_000 * 0.3 + 16_000 * 3.75 + 1000 * 15) / 1e6);
  });

  it('prices them as input where they have no price', async () => {
    const run = streaming(cached, { price: { input: 3, output: 15 } });
    await run.agent.run('Go');
    assert.equal(run.cost(), 0.315);
  });

  it('books a reply that ends in an error', async () => {
    const run = streaming(() => [finish('error', { total: 5000 })]);
    await assert.rejects(run.agent.run('Go'), /broke off/);
    assert.deepEqual([run.cost(), run.saved()], [0.03, { input: 5000, output: 1000, cost: 0.03 }]);
  });

  it('estimates a reply that breaks off in a call', async () => {
    const run = streaming(() => [{ ...words, type: 'tool-input-delta' }]);
    await assert.rejects(run.agent.run('x'.repeat(35_000)), /broke off/);
    assert.ok(run.saved().input > 10_000 && run.saved().input < 11_000);
    assert.deepEqual([run.saved().output, run.saved().cost], [100, run.cost()]);
  });

  it('estimates a reply that is stopped', async () => {
    const abort = new AbortController();
    const onUpdate = () => abort.abort();
    const run = streaming(() => [words, words], { onUpdate });
    const { stopReason, tokenUsage } = await run.agent.run('Go', { signal: abort.signal });
    assert.deepEqual([stopReason, tokenUsage.output_tokens], ['cancelled', 100]);
  });

  it('books nothing for a request that is refused', async () => {
    const run = streaming(() => [{ type: 'error', error: { message: 'Overloaded' } }]);
    await assert.rejects(run.agent.run('Go'), /Overloaded/);
    assert.deepEqual([run.cost(), run.saved()], [undefined, { input: 0, output: 0 }]);
  });

  it('books a summary although the request after it fails', async () => {
    let saved: Memory;
    let summarised = false;
    const run = scripted(
      ({ prompt }, n) => {
        if (summarised) throw new Error('Out of credit.');
        summarised = prompt[0].content.startsWith('Summarise');
        return summarised ? 'The gist.' : [['read', { n }]];
      },
      {
        price,
        contextWindow: 8000,
        plugins: [plugin('p', {}, [tool('read', () => 'x'.repeat(3000))])],
        onMemory: (memory) => void (saved = memory),
      },
    );
    await assert.rejects(run.agent.run('Go'), /Out of credit/);
    assert.equal(saved.usage.output, 10 * (run.requests.length - 1));
    assert.equal(reportedCost(run), saved.usage.cost);
  });
});
