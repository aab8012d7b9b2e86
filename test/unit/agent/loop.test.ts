import assert from 'node:assert/strict';
import { z } from 'zod';
import { modelFailure } from '../../../src/builtin/models/failure';
import { plugin, scripted, tokensOf, tool } from './script';

const having = (...tools) => ({ plugins: [plugin('p', {}, tools)] });
const refusal = (statusCode: number, message: string, more = {}) =>
  Object.assign(new Error(message), { statusCode, ...more });
const isSummary = (request) => request.prompt[0].content.startsWith('Summarise');

/** Providers refuse a call without a result, a result without a call, and an id that is used twice. */
function assertValid({ prompt }) {
  const ids = (type: string) =>
    prompt
      .slice(1)
      .flatMap(({ content }) => content.filter((part) => part.type === type).map((part) => part.toolCallId));
  assert.deepEqual(ids('tool-result'), [...new Set(ids('tool-call'))]);
  assert.equal(ids('tool-call').length, ids('tool-result').length);
  assert.equal(prompt[1].role, 'user');
}

describe('the loop of the built-in agent', () => {
  it('tells the model what was wrong with each call', async () => {
    const strict = { ...tool('count'), parameters: z.object({ n: z.int() }) };
    const broken = tool('broken', () => Promise.reject(new Error('It broke.')));
    const run = scripted(
      [
        [
          ['cuont', {}],
          ['count', '{"n": '],
          ['count', { n: 'x' }],
          ['broken', {}],
        ],
      ],
      having(strict, broken),
    );
    await run.agent.run('Go');
    assert.match(run.lastPrompt(), /Did you mean \\"count.*not one whole JSON.*expected number.*Error: It broke\./);
    assertValid(run.requests[1]);
  });

  it('says so when the model is silent, and sends no empty turn later', async () => {
    const run = scripted(['', 'Here.']);
    await run.agent.run('Go');
    await run.agent.run('Hello?');
    assert.deepEqual(run.notices(), ['The model gave no answer.']);
    assert.doesNotMatch(run.lastPrompt(), /assistant/);
  });

  it('stops at its turn limit', async () => {
    const run = scripted((_, n) => [['t', { n }]], { ...having(tool('t')), maxTurns: 7 });
    const { stopReason, loopDetected } = await run.agent.run('Go');
    assert.deepEqual([stopReason, loopDetected, run.requests.length], ['max_turn_requests', false, 7]);
  });

  for (const period of [1, 2, 3]) {
    it(`warns of a cycle of ${period}, and then stops with the reason`, async () => {
      const run = scripted((_, n) => [['t', { n: n % period }]], having(tool('t')));
      assert.equal((await run.agent.run('Go')).loopDetected, true);
      assert.equal(run.requests.length, 5 * period);
      assert.match(run.lastPrompt(), /Try another way/);
      assert.deepEqual(run.notices(), ['Stopped a loop: the model called t 5 times with the same result.']);
    });
  }

  it('takes the same call with new results for progress', async () => {
    let page = 0;
    const run = scripted((_, n) => (n < 9 ? [['next', {}]] : 'Done.'), having(tool('next', () => `page ${page++}`)));
    assert.equal((await run.agent.run('Go')).stopReason, 'end_turn');
  });

  it('can go on after a cancel between two calls', async () => {
    const abort = new AbortController();
    const halt = tool('halt', (_, { signal }) => (abort.abort(), signal.throwIfAborted()));
    const run = scripted(
      [
        [
          ['halt', {}],
          ['t', {}],
        ],
        'Back.',
      ],
      having(halt, tool('t')),
    );
    assert.equal((await run.agent.run('Go', { signal: abort.signal })).stopReason, 'cancelled');
    assert.equal((await run.agent.run('Again')).output, 'Back.');
    assertValid(run.requests[1]);
    assert.doesNotMatch(run.lastPrompt(), /t ran/);
  });

  it('ends a prompt when it is disposed of, although the model never answers', async () => {
    const run = scripted(() => new Promise(() => void run.agent.dispose()));
    assert.equal((await run.agent.run('Go')).stopReason, 'cancelled');
    await assert.rejects(run.agent.run('Go'), /disposed/);
  });

  it('forgets a prompt that the provider refused', async () => {
    const run = scripted((_, n) => (n === 0 ? Promise.reject(refusal(400, 'Bad image.')) : 'Fine.'));
    await assert.rejects(run.agent.run('Spoilt'), /script failed: \(400\) Bad image\./);
    await run.agent.run('Sound');
    assert.doesNotMatch(run.lastPrompt(), /Spoilt/);
  });

  it('goes on without an image of a tool that the provider refuses', async () => {
    const shot = tool('shot', () => ({ text: 'Seen.', images: [{ mimeType: 'image/png', data: 'BROKEN' }] }));
    const run = scripted((request, n) => {
      if (JSON.stringify(request.prompt).includes('BROKEN')) throw refusal(400, 'Could not process it.');
      return n === 0 ? [['shot', {}]] : 'Done.';
    }, having(shot));
    assert.equal((await run.agent.run('Go')).output, 'Done.');
    assert.match(run.lastPrompt(), /Seen\..*left out/);
    await run.agent.run('Again');
    assert.equal(run.requests.length, 4);
    assert.equal(run.notices().length, 1);
  });

  it('keeps images that were not the cause of a refusal, and never drops those of the prompt', async () => {
    const run = scripted((_, n) => (n === 0 ? 'Nice.' : Promise.reject(refusal(400, 'No.'))));
    await run.agent.run('See', { images: [{ mimeType: 'image/png', data: 'OLD' }] });
    await assert.rejects(run.agent.run('And', { images: [{ mimeType: 'image/png', data: 'NEW' }] }), /No\./);
    assert.match(run.lastPrompt(), /NEW/);
    assert.match(JSON.stringify(run.agent.memory), /OLD/);
  });

  for (const dialect of ['native', 'code_env'] as const) {
    it(`sends no half of a character where it has cut a text, in ${dialect}`, async () => {
      const long = tool('long', () => `x${'🍵'.repeat(150_000)}x`);
      const call = dialect === 'native' ? [['long', {}]] : '<code_env><function=long></function></code_env>';
      const options = { dialect, contextWindow: 1e6, systemPrompt: '🍵'.slice(0, 1) };
      const run = scripted([call, 'Done.'], { ...having(long), ...options });
      await run.agent.run('Go');
      assert.ok(run.lastPrompt().includes('characters left out'));
      assert.ok(!/\\ud[89a-f]/.test(JSON.stringify(run.requests[1].prompt)));
    });
  }

  it('repeats no name of a call that a provider would refuse', async () => {
    const run = scripted([[['functions.read file', {}]], [['', {}]], 'Done.'], having(tool('t')));
    await run.agent.run('Go');
    const names = [...run.lastPrompt().matchAll(/"toolName":"(.*?)"/g)].map(([, name]) => name);
    assert.deepEqual(names, ['functions_read_file', 'functions_read_file', '_', '_']);
  });

  it('shows the model only the newest images', async () => {
    const shot = tool('shot', ({ n }) => ({ text: 'Seen.', images: [{ mimeType: 'image/png', data: `img${n}` }] }));
    const run = scripted((_, n) => (n < 10 ? [['shot', { n }]] : 'Done.'), having(shot));
    await run.agent.run('Go');
    assert.equal(run.lastPrompt().match(/img\d/g).join(''), 'img2img3img4img5img6img7img8img9');
  });

  describe('with a long conversation', () => {
    const reader = () => having(tool('read', ({ n }) => `file ${n} ${'x'.repeat(3000)}`));

    it('summarises before the context is full', async () => {
      let step = 0;
      const run = scripted(
        (request) => (isSummary(request) ? 'THE GIST' : step < 30 ? [['read', { n: step++ }]] : 'Done.'),
        {
          ...reader(),
          contextWindow: 8000,
        },
      );
      assert.equal((await run.agent.run('THE TASK')).output, 'Done.');
      assert.ok(run.requests.every((request) => tokensOf(request) < 8000));
      assert.match(run.lastPrompt(), /THE TASK.*THE GIST.*file 29/);
      run.requests.forEach(assertValid);
    });

    it('keeps the first and the latest request when the model refuses the summary request too', async () => {
      let step = 0;
      const run = scripted((request, n) => {
        if (n === 0) return 'Hello.';
        if (isSummary(request) || tokensOf(request) > 6000) throw refusal(400, 'prompt is too long');
        return step < 20 ? [['read', { n: step++ }]] : 'Done.';
      }, reader());
      await run.agent.run('THE GREETING');
      assert.equal((await run.agent.run('THE TASK')).output, 'Done.');
      assert.match(run.lastPrompt(), /THE GREETING.*Earlier messages were removed.*THE TASK/);
      run.requests.forEach(assertValid);
    });

    it('gives up, and loses nothing, if nothing fits', async () => {
      const run = scripted((_, n) => (n < 3 ? [['read', { n }]] : Promise.reject(refusal(413, 'Too large'))), reader());
      await assert.rejects(run.agent.run('THE TASK'), /too long.*larger context/);
      assert.equal(run.agent.memory.messages.length, 7);
    });
  });
});

describe('a failure of a model', () => {
  const cases: [unknown, object][] = [
    [refusal(400, 'prompt is too long: 210000 tokens > 200000 maximum'), { kind: 'overflow', limit: 200_000 }],
    [refusal(400, "This model's maximum context length is 8192 tokens."), { kind: 'overflow', limit: 8192 }],
    [
      refusal(400, 'The input token count (9) exceeds the maximum number of tokens allowed (8).'),
      { kind: 'overflow', limit: 8 },
    ],
    [refusal(400, 'API key not valid. Please pass a valid API key.'), { kind: 'key', address: 'http://127.0.0.1' }],
    [refusal(404, 'No such model'), { kind: 'missing' }],
    [refusal(429, 'Slow down', { responseHeaders: { 'retry-after': '7' } }), { kind: 'transient', retryAfterMs: 7000 }],
    [refusal(429, 'Pay up', { responseBody: '{"code":"insufficient_quota"}' }), { kind: 'failed' }],
    [
      { type: 'overloaded_error', message: 'Overloaded' },
      { kind: 'transient', retryAfterMs: undefined },
    ],
  ];
  for (const [error, problem] of cases) {
    it(`"${error.message}" is of the kind ${problem.kind}`, () => {
      assert.deepEqual(modelFailure(error, { name: 'm', address: 'http://127.0.0.1' }).problem, problem);
    });
  }
});
