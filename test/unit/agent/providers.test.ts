// Each server here speaks one provider's wire format, and refuses what that provider refuses.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { json } from 'node:stream/consumers';
import { listModels } from '../../../src/builtin/models/list';
import { closeAll, closeLater, serveHttp } from '../../support/plugin-rig';
import { plugin, scripted, tool } from './script';

/** A list is streamed as events. */
type Answer = object[] | { status?: number; body: object };

async function provider(name: string, id: string, answer: (body, n: number, url: string) => Answer, options = {}) {
  const bodies = [];
  const server = await serveHttp(async (request, response) => {
    const body = await json(request);
    const reply = answer(body, request.url === '/api/show' ? -1 : bodies.push(body) - 1, request.url);
    if (!Array.isArray(reply)) return void response.writeHead(reply.status ?? 400).end(JSON.stringify(reply.body));
    const lines = reply.map((each) =>
      name === 'ollama' ? `${JSON.stringify(each)}\n` : `data: ${JSON.stringify(each)}\n\n`,
    );
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(lines.join(''));
  });
  const model = { provider: name, id, baseURL: `${server.url}/v1`, apiKeyEnv: 'KEY' };
  const plugins = [plugin('p', {}, [tool('look')])];
  const run = scripted([], { model, env: { KEY: 'dummy' }, modelRetries: 0, plugins, ...options });
  closeLater(() => run.agent.dispose());
  return { ...run, bodies, definition: model };
}

const refusal = (message: string) => ({ body: { type: 'error', error: { type: 'invalid_request_error', message } } });
const delta = (delta: object) => ({ choices: [{ index: 0, delta }] });
const ending = (finish_reason: string, usage: object = { prompt_tokens: 100, completion_tokens: 10 }) => ({
  choices: [{ index: 0, delta: {}, finish_reason }],
  usage,
});
const said = (content: string, usage?: object) => [delta({ content }), ending('stop', usage)];
const look = (index: number, more = {}) => ({
  index,
  id: `call_${index}`,
  type: 'function',
  function: { name: 'look', arguments: '{}' },
  ...more,
});
const replyIn = (body) => body.messages.find(({ role }) => role === 'assistant');

function claudeSays(...blocks: object[]) {
  const stop_reason = blocks.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn';
  return [
    { type: 'message_start', message: { id: 'm', role: 'assistant', usage: { input_tokens: 100 } } },
    ...blocks.flatMap(({ text, signature, ...block }, index) => [
      { type: 'content_block_start', index, content_block: { text: '', thinking: '', ...block } },
      ...(text ? [{ type: 'content_block_delta', index, delta: { type: 'text_delta', text } }] : []),
      ...(signature ? [{ type: 'content_block_delta', index, delta: { type: 'signature_delta', signature } }] : []),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 10 } },
    { type: 'message_stop' },
  ];
}

describe('signed reasoning', () => {
  afterEach(closeAll);
  const extra_content = { google: { thought_signature: 'c2lnbmVk' } };
  const gemini = (body, n: number) => {
    if (n === 0)
      return [delta({ tool_calls: [look(0, { extra_content })] }), delta({ tool_calls: [look(1)] }), ending('stop')];
    const signature = replyIn(body).tool_calls[0].extra_content?.google.thought_signature;
    return signature === 'c2lnbmVk' ? said('Seen.') : refusal('Function call is missing a thought_signature.');
  };

  for (const name of ['openai-compatible', 'openai']) {
    it(`goes back to Gemini on the call that had it, through the provider ${name}`, async () => {
      const run = await provider(name, 'gemini-3-pro', gemini);
      assert.equal((await run.agent.run('Go')).output, 'Seen.');
      assert.equal(replyIn(run.bodies[1]).tool_calls[1].extra_content, undefined);
    });
  }

  it('outlasts a restart, and goes to no other model', async () => {
    const first = await provider('openai-compatible', 'gemini-3-pro', gemini);
    await first.agent.run('Go');
    const memory = JSON.parse(JSON.stringify(first.agent.memory));
    const same = await provider('openai-compatible', 'gemini-3-pro', (body) => gemini(body, 1), { memory });
    assert.equal((await same.agent.run('Again')).output, 'Seen.');
    const other = await provider('openai-compatible', 'mistral-large', () => said('Hello.'), { memory });
    const claude = await provider('anthropic', 'claude-sonnet-4-6', () => claudeSays({ type: 'text', text: 'Hi.' }), {
      memory,
    });
    for (const { agent, bodies } of [other, claude]) {
      await agent.run('Again');
      assert.doesNotMatch(JSON.stringify(bodies), /c2lnbmVk|"thinking"/);
    }
  });

  it('goes back to OpenRouter as whole blocks, in their order', async () => {
    const text = { type: 'reasoning.text', format: 'anthropic-claude-v1', index: 0 };
    const encrypted = { type: 'reasoning.encrypted', data: 'b3BhcXVl', index: 1 };
    const whole = [{ ...text, text: 'Let me look.', signature: 'c2ln' }, encrypted];
    const run = await provider('openrouter', 'anthropic/claude-opus-5', (body, n) => {
      if (n > 0)
        return replyIn(body).reasoning_details ? said('Seen.') : refusal('Expected `thinking`, but found `tool_use`.');
      return [
        delta({ reasoning: 'Let me ', reasoning_details: [{ ...text, text: 'Let me ', signature: null }] }),
        delta({ reasoning: 'look.', reasoning_details: [{ ...text, text: 'look.' }] }),
        delta({ tool_calls: [look(0)] }),
        delta({ reasoning_details: [{ ...text, signature: 'c2ln' }, encrypted] }),
        ending('tool_calls'),
      ];
    });
    assert.equal((await run.agent.run('Go')).output, 'Seen.');
    assert.deepEqual([replyIn(run.bodies[1]).reasoning_details, run.thoughts()], [whole, 'Let me look.']);
  });

  /** Each thought is signed for the tools and messages before it, and a new tool appears after every reply. */
  async function bindingClaude(id: string, takesOption: boolean) {
    const tools = [tool('look')];
    const prefixOf = (body, end: number) => JSON.stringify([body.tools.map(({ name }) => name), end]);
    const plugins = [plugin('p', { onEachAgentLoopEnd: () => void tools.push(tool(`t${tools.length}`)) }, tools)];
    return provider(
      'anthropic',
      id,
      (body, n) => {
        const behaviour = body.thinking?.block_binding?.prefix_mismatch_behavior;
        if (behaviour && !takesOption) return refusal('thinking.type: Field required');
        const isStale = body.messages.some(({ content }, at) =>
          content.some((block) => block.signature && block.signature !== prefixOf(body, at)),
        );
        if (isStale && behaviour !== 'drop_block') return refusal('The block is bound to a different conversation.');
        const thought = { type: 'thinking', signature: prefixOf(body, body.messages.length) };
        return claudeSays(
          thought,
          n === 0 ? { type: 'tool_use', id: 'a', name: 'look' } : { type: 'text', text: 'Seen.' },
        );
      },
      { plugins },
    );
  }

  for (const id of ['claude-opus-5-5', 'claude-fable-5-1', 'claude-sonnet-6-20270301']) {
    it(`is dropped by ${id} itself once what came before it has changed`, async () => {
      const run = await bindingClaude(id, true);
      assert.deepEqual([(await run.agent.run('Go')).output, run.bodies.length, run.notices()], ['Seen.', 2, []]);
    });
  }

  for (const id of ['claude-sonnet-4-20250514', 'claude-opus-5', 'our-gateway-alias']) {
    it(`is left out after ${id} has refused it`, async () => {
      const run = await bindingClaude(id, false);
      assert.deepEqual([(await run.agent.run('Go')).output, run.bodies.length], ['Seen.', 3]);
    });
  }
});

describe("a provider's cache", () => {
  afterEach(closeAll);
  const twoSteps = (_body, n: number) =>
    n === 0 ? [delta({ tool_calls: [look(0)] }), ending('tool_calls')] : said('Seen.');
  const marked = ({ messages }) =>
    messages.filter(({ content }) => content?.at?.(-1)?.cache_control).map(({ role }) => role);

  it("is marked for OpenRouter at the system prompt, the request's end and the last one's", async () => {
    const run = await provider('openrouter', 'anthropic/claude-opus-5', twoSteps);
    await run.agent.run('Go');
    assert.deepEqual(run.bodies.map(marked), [
      ['system', 'user'],
      ['system', 'user', 'tool'],
    ]);
  });

  it('is not marked for a server that may refuse that, or a model that caches by itself', async () => {
    for (const [name, id] of [
      ['openai-compatible', 'anthropic/claude-opus-5'],
      ['openrouter', 'google/gemini-3-pro'],
    ]) {
      const run = await provider(name, id, twoSteps);
      await run.agent.run('Go');
      assert.doesNotMatch(JSON.stringify(run.bodies), /cache_control/);
    }
  });

  const counts: [string, object, object][] = [
    [
      'OpenRouter',
      { prompt_tokens_details: { cached_tokens: 800, cache_write_tokens: 100 } },
      { cacheRead: 800, cost: 480 },
    ],
    ['DeepSeek', { prompt_cache_hit_tokens: 800 }, { cacheRead: 800, cost: 380 }],
    ['Moonshot', { cached_tokens: 800 }, { cacheRead: 800, cost: 380 }],
    ['Gemini, whose thinking is only in the total', { total_tokens: 1050 }, { output: 50, cost: 1500 }],
  ];
  for (const [name, usage, expected] of counts) {
    it(`is counted and priced as reported by ${name}`, async () => {
      const price = { input: 1e6, output: 1e7, cacheRead: 1e5, cacheWrite: 2e6 };
      const reply = () => said('Hi.', { prompt_tokens: 1000, completion_tokens: 10, ...usage });
      const run = await provider('openai-compatible', 'm', reply, { price });
      await run.agent.run('Go');
      assert.deepEqual(run.agent.memory.usage, { input: 1000, output: 10, ...expected });
    });
  }
});

describe('the length of a reply', () => {
  afterEach(closeAll);
  const limits = ({ bodies }) => bodies.map(({ max_tokens }) => max_tokens);
  /** It needs 6,000 tokens to write its call, and gives 4,096 unless it is asked for more. */
  const writer = (most: number) => (body) => {
    if (body.max_tokens > most)
      return refusal(`Invalid max_tokens value, the valid range of max_tokens is [1, ${most}]`);
    if (replyIn(body)) return said('Written.');
    if ((body.max_tokens ?? 4096) >= 6000) return [delta({ tool_calls: [look(0)] }), ending('tool_calls')];
    const cut = look(0, { function: { name: 'look', arguments: '{"text": "aaa' } });
    return [delta({ tool_calls: [cut] }), ending('length', { prompt_tokens: 100, completion_tokens: 4096 })];
  };

  it("is not 4,096 tokens for another maker's model behind Anthropic's protocol", async () => {
    const run = await provider('anthropic', 'kimi-k3', () => claudeSays({ type: 'text', text: 'Hi.' }));
    await run.agent.run('Go');
    assert.deepEqual(limits(run), [32_000]);
  });

  it("is raised when a server's default cuts a call, as far as the server allows, and stays there", async () => {
    const run = await provider('openai-compatible', 'deepseek-chat', writer(8192));
    const { output, toolCalls } = await run.agent.run('Go');
    assert.deepEqual([output, toolCalls.map(({ result }) => result.text)], ['Written.', ['look ran']]);
    assert.deepEqual(limits(run), [undefined, 32_000, 16_000, 8000, 8000]);
  });

  it('is lowered for one request alone if that prompt leaves no room for it', async () => {
    const crowded = refusal('input length and `max_tokens` exceed context limit: 110000 + 32000 > 128000');
    const run = await provider('anthropic', 'glm-6', (_body, n) =>
      n === 0 ? crowded : claudeSays({ type: 'text', text: 'Hi.' }),
    );
    await run.agent.run('Go');
    await run.agent.run('Go');
    assert.deepEqual(limits(run), [32_000, 16_000, 32_000]);
  });

  it('stays as the user has set it, and the model is told why its call did not run', async () => {
    const run = await provider('openai-compatible', 'm', writer(8192), { maxOutputTokens: 4096 });
    assert.match((await run.agent.run('Go')).toolCalls[0].result.text, /length limit.*smaller steps/);
    assert.deepEqual(limits(run), [4096, 4096]);
    const tooHigh = await provider('openai-compatible', 'm', writer(8192), { maxOutputTokens: 9000 });
    await assert.rejects(tooHigh.agent.run('Go'), /valid range of max_tokens/);
  });
});

describe('Ollama', () => {
  afterEach(closeAll);
  const done = { done: true, done_reason: 'stop', prompt_eval_count: 5000, eval_count: 10 };
  const ollama =
    (trained: number, parameters = '') =>
    (body, n: number, url: string) => {
      const model_info = { 'general.architecture': 'qwen3', 'qwen3.context_length': trained };
      if (url === '/api/show') return { status: 200, body: { parameters, model_info } };
      if (url !== '/api/chat') return { status: 404, body: { error: 'not here' } };
      const fits = JSON.stringify(body.messages).length / 4 <= (body.options.num_ctx ?? 4096);
      if (!fits && body.truncate === false) return { body: { error: 'the input length exceeds the context length' } };
      if (!fits) return [{ message: { content: 'What task?' }, ...done }];
      const call = { function: { name: 'look', arguments: { at: 'it' } } };
      return [{ message: n === 0 ? { thinking: 'Hm.', tool_calls: [call] } : { content: 'Seen.' } }, done];
    };

  it('is given room for the whole prompt, and gets its calls and their results back', async () => {
    const run = await provider('ollama', 'qwen3', ollama(262_144), {
      systemPrompt: 'rule '.repeat(6000),
      temperature: 0,
    });
    const { output, tokenUsage } = await run.agent.run('Go', { images: [{ mimeType: 'image/png', data: 'AAAA' }] });
    assert.deepEqual([output, run.thoughts(), tokenUsage.input_tokens], ['Seen.', 'Hm.', 10_000]);
    const { options, messages } = run.bodies[1];
    assert.deepEqual([options, messages[1].images], [{ num_ctx: 32_768, temperature: 0 }, ['AAAA']]);
    assert.deepEqual(messages[2].tool_calls[0].function, { name: 'look', arguments: { at: 'it' } });
    assert.deepEqual([messages[3].tool_name, messages[3].content], ['look', 'look ran']);
  });

  it("takes the size from the setting, the model's own file or its training, and shows it", async () => {
    const cases = [
      [ollama(262_144), { contextWindow: 100_000 }, 100_000],
      [ollama(262_144, 'stop "x"\nnum_ctx    65536'), {}, 65_536],
      [ollama(8192), {}, 8192],
      [ollama(8192), { contextWindow: 100_000 }, 8192],
    ] as const;
    for (const [server, options, size] of cases) {
      const run = await provider('ollama', 'qwen3', server, options);
      await run.agent.run('Go');
      assert.deepEqual(
        [run.bodies[0].options.num_ctx, run.updates.findLast((update) => update.size).size],
        [size, size],
      );
    }
  });

  it('says that a prompt does not fit, and does not cut it', async () => {
    const run = await provider('ollama', 'qwen3', ollama(4096), { systemPrompt: 'rule '.repeat(6000) });
    await assert.rejects(run.agent.run('Go'), /too long for ollama\/qwen3.*larger context/);
  });
});

describe('more than 128 tools', () => {
  it("leave the agent's own in each request, and the rest can be loaded by name", async () => {
    const many = Array.from({ length: 300 }, (_, n) => tool(`mcp__big__t${n}`));
    const plugins = [plugin('servers', {}, many), plugin('own', {}, [tool('click')])];
    const script = [
      [['load_tools', { names: ['mcp__big__t299'] }]],
      [['mcp__big__t299', {}]],
      [['mcp__big__t250', {}]],
      'Done.',
    ];
    const run = scripted(script, { plugins });
    const { toolCalls } = await run.agent.run('Go');
    assert.deepEqual(
      toolCalls.slice(1).map(({ result }) => result.text),
      ['mcp__big__t299 ran', 'mcp__big__t250 ran'],
    );
    const [first, second] = run.requests.map(({ tools }) => tools.map(({ name }) => name));
    assert.deepEqual([first.length, first.includes('click'), first.includes('mcp__big__t299')], [128, true, false]);
    assert.deepEqual([second.length, second.includes('click'), second.includes('mcp__big__t299')], [128, true, true]);
    assert.match(run.requests[0].tools.at(-1).description, /mcp__big__t299/);
  });
});

describe('a result that is too long for the model', () => {
  it('reaches it as its head, its tail and a file, and a repeat of it still counts as one', async () => {
    const text = `HEAD${'x'.repeat(50_000)}TAIL`;
    const plugins = [plugin('p', {}, [{ ...tool('dump', () => text), maxOutput: 1000 }])];
    const run = scripted(() => [['dump', {}]], { plugins });
    assert.equal((await run.agent.run('Go')).loopDetected, true);
    const seen = run.agent.memory.messages.find(({ role }) => role === 'tool').text;
    const [, file] = /^HEADx+\n\[… 49008 characters left out\. The whole output is in (.+) …\]\nx+TAIL$/.exec(seen);
    assert.equal(fs.readFileSync(file, 'utf8'), text);
    await run.agent.dispose();
  });
});

describe('a list of models', () => {
  afterEach(closeAll);
  const ids = ['a', 'b', 'c', 'd', 'e'];
  const pages: Record<string, (query: URLSearchParams) => object> = {
    anthropic(query) {
      const from = ids.indexOf(query.get('after_id')) + 1;
      return { data: ids.slice(from, from + 2).map((id) => ({ id })), has_more: from + 2 < ids.length };
    },
    google(query) {
      const from = Number(query.get('pageToken'));
      const models = ids.slice(from, from + 2).map((id) => ({ name: `models/${id}` }));
      return { models, ...(from + 2 < ids.length && { nextPageToken: String(from + 2) }) };
    },
    // It says that there is more, and takes no cursor.
    'openai-compatible': () => ({ data: ids.map((id) => ({ id })), has_more: true }),
  };
  for (const [provider, page] of Object.entries(pages)) {
    it(`has every page from ${provider}`, async () => {
      const server = await serveHttp((request, response) => {
        const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
        response.writeHead(pathname === '/v1/models' ? 200 : 404).end(JSON.stringify(page(searchParams)));
      });
      const baseURL = provider === 'anthropic' ? server.url : `${server.url}/v1`;
      assert.deepEqual(await listModels({ provider, baseURL }, { env: {} }), ids);
    });
  }
});
