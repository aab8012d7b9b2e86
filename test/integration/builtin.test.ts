import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { secretNameFor } from '../../src/builtin/models/connect';
import { remedyFor } from '../../webview-ui/shared/wording/agents';
import { calls, refuses, says, startModel } from '../support/builtin-model';
import { SECOND, TestClock } from '../support/clock';
import { closeHosts, host } from '../support/host';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const chunk = (content: string) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`;

describe('the library of the built-in agent', () => {
  it('loads no provider until a model needs one', () => {
    const library = JSON.stringify(path.resolve(__dirname, '../../src/library/agent.ts'));
    const probe = `require(${library}); console.log(Object.keys(require.cache).join())`;
    const loaded = execFileSync(process.execPath, ['--require', 'tsx/cjs', '-e', probe], { encoding: 'utf8' });
    assert.match(loaded, /composable-agent/);
    assert.doesNotMatch(loaded, /@ai-sdk/);
  });
});

describe('the built-in agent under a controller', () => {
  let model: Awaited<ReturnType<typeof startModel>>;
  beforeEach(async () => (model = await startModel()));
  afterEach(async () => {
    await closeHosts();
    await model.stop();
  });

  const local = (more = {}) => ({ provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1`, ...more });
  const settings = (builtin = {}, permission = 'auto-approve') => ({
    agent: { default: 'builtin' },
    permissions: { default: permission },
    builtin: { model: local(), ...builtin },
  });
  const notices = async (cadre) =>
    (await cadre.chat('ea')).filter(({ kind }) => kind === 'notice').map(({ text }) => text);

  it('reads the reason for a denial once, as the result of its call', async () => {
    const cadre = await host(createWorkspace(settings({}, 'ask')));
    model.script(calls('execute_bash', { command: 'npm i' }), says('I will use pnpm.'));
    await cadre.say('Install.');
    await cadre.call('answer_request', { id: (await cadre.request('ea')).id, answer: 'deny', reason: 'Not with npm' });
    assert.equal((await cadre.settle()).output, 'I will use pnpm.');
    assert.deepEqual([model.requests.length, model.last().match(/Not with npm/g).length], [2, 1]);
  });

  it('asks for another key after a 403, and says in words that its server has gone', async () => {
    const cadre = await host(createWorkspace(settings({ modelRetries: 0 })));
    model.script(refuses(403, 'Forbidden'));
    assert.match((await cadre.ask('Hello.')).error, /wants an API key that may use openai-compatible\/tiny/);
    assert.equal(remedyFor((await cadre.becomes('ea', 'waiting')).hold), 'Set API Key');
    await model.stop();
    const { error } = await cadre.ask('Hello.');
    model = await startModel();
    assert.match(error, /could not be reached, because nothing is listening at that address/);
    assert.doesNotMatch(error, /ECONNREFUSED/);
  });

  const WIRES = [
    ['anthropic', '/v1', '/v1/messages', 'x-api-key'],
    ['openai', '/v1', '/v1/chat/completions', 'authorization'],
    ['openai-responses', '/v1', '/v1/responses', 'authorization'],
    ['google', '/v1beta', '/v1beta/models/tiny:streamGenerateContent', 'x-goog-api-key'],
    ['openai-compatible', '/v1', '/v1/chat/completions', 'authorization'],
  ];
  for (const [provider, base, endpoint, header] of WIRES) {
    it(`sees an image, runs a command and reports its cost on the wire format of ${provider}`, async () => {
      const definition = local({ provider, baseURL: model.url + base, apiKeyEnv: 'MY_KEY' });
      const workspace = createWorkspace(settings({ model: definition, price: { input: 3, output: 20 } }));
      workspace.env.MY_KEY = 'dummy';
      workspace.write('dot.png', Buffer.from(PNG, 'base64'));
      model.script(calls('execute_bash', { command: 'echo $((6 * 7))th' }), says('It is the 42nd.'));
      const cadre = await host(workspace);
      const attachments = [{ path: path.join(workspace.folder, 'dot.png') }];
      await cadre.call('send_input', { name: 'ea', text: 'Multiply.', attachments });
      assert.equal((await cadre.settle()).output, 'It is the 42nd.');

      const [first] = model.requests;
      assert.ok(first.url.startsWith(endpoint), first.url);
      assert.match(first.headers[header], /dummy$/);
      assert.ok(first.body.includes(PNG) && first.body.includes('spawn_agent'));
      assert.match(model.last(), /42th/);
      assert.equal(model.last().split('cache_control').length - 1, provider === 'anthropic' ? 3 : 0);
      const card = (await cadre.chat('ea')).find(({ kind }) => kind === 'tool');
      assert.deepEqual([card.input, card.status, card.text.trim()], ['echo $((6 * 7))th', 'completed', '42th']);
      const { spend } = await until(
        'the tokens',
        () => cadre.agent('ea').spend.inputTokens > 1000 && cadre.agent('ea'),
      );
      assert.deepEqual([spend.inputTokens, spend.outputTokens, spend.costUsd.toFixed(4)], [2000, 100, '0.0080']);
    });
  }

  it("gives Anthropic's signed thoughts back after a restart, and survives a torn last line", async () => {
    const workspace = createWorkspace(settings({ model: local({ provider: 'anthropic' }) }));
    const thought = { reasoning: 'Who is there?', reasoningSignature: 'SIGNED' };
    model.script(calls('list_agents', {}, thought), says('Nobody.'), says('Still nobody.'));
    const before = await host(workspace);
    await before.ask('Who works here?');
    const entries = await before.chat('ea');
    assert.equal(entries.find(({ kind }) => kind === 'thought').text, 'Who is there?');
    assert.equal(entries.find(({ kind }) => kind === 'tool').title, 'cadre: list_agents');
    await before.close();
    const file = fs.readdirSync(workspace.home, { recursive: true }).find((name) => /conversations.+jsonl$/.test(name));
    fs.appendFileSync(path.join(workspace.home, file), '{"messages":[{"ro');

    assert.equal((await (await host(workspace)).ask('And now?')).output, 'Still nobody.');
    assert.match(model.last(), /Who works here\?.*SIGNED.*tool_result.*Nobody\..*And now\?/);
  });

  it('spawns a worker through its operations, and hears its report', async () => {
    const workspace = createWorkspace(settings());
    model.script(
      calls('spawn_agent', { name: 'w', task: 'Take note.', backend: 'scripted' }),
      says('Sent.'),
      says('Done.'),
    );
    assert.equal((await (await host(workspace)).ask('Delegate.')).output, 'Done.');
    assert.match(model.last(), /Noted\./);
  });

  it('asks before an edit, shows its diff, and tells the model of a denial', async () => {
    const workspace = createWorkspace(settings({}, 'ask'));
    const create = (name: string) =>
      calls('str_replace_editor', { command: 'create', path: path.join(workspace.folder, name), file_text: 'new\n' });
    model.script(create('yes.txt'), create('no.txt'), says('One of two.'));
    const cadre = await host(workspace);
    await cadre.say('Write.');
    const first = await cadre.request('ea');
    await cadre.call('answer_request', { id: first.id, answer: 'once' });
    const second = await until('the next request', () =>
      [...cadre.mirror.requests.values()].find(({ id }) => id !== first.id),
    );
    await cadre.call('answer_request', { id: second.id, answer: 'deny' });
    await cadre.settle();
    assert.deepEqual([workspace.has('yes.txt'), workspace.has('no.txt')], [true, false]);
    const cards = (await cadre.chat('ea')).filter(({ kind }) => kind === 'tool');
    assert.deepEqual(
      cards.map(({ status, diffs }) => [status, diffs[0]?.newText]),
      [
        ['completed', 'new\n'],
        ['failed', undefined],
      ],
    );
    assert.match(model.last(), /Error: .*den/i);
  });

  it('waits as long as Retry-After asks, and tries again after a stream that breaks off', async () => {
    model.script(
      refuses(429, 'Slow down', { 'retry-after': '120' }),
      (response) => response.writeHead(200).write(chunk('Half a'), () => response.destroy()),
      says('Whole.'),
    );
    const clock = new TestClock();
    const cadre = await host(createWorkspace(settings()), { clock });
    const [answer, began] = [cadre.ask('Go.'), clock.now()];
    const notice = await until('the notice', async () => (await notices(cadre))[0]);
    assert.match(notice, /\(429\) Slow down\. Trying again in 120 s \(1 of 4\)/);
    await clock.advanceUntil('a second request', () => model.requests[1], 10 * SECOND);
    assert.ok(clock.now() - began >= 120 * SECOND);
    await clock.advanceUntil('a third request', () => model.requests[2]);
    assert.equal((await answer).output, 'Whole.');
    assert.doesNotMatch(model.last(), /Half a/);
  });

  it('hangs up on the model when stopped, and remembers what it had said', async () => {
    let closed = false;
    model.script(
      (response) =>
        response
          .on('close', () => (closed = true))
          .writeHead(200)
          .write(chunk('So far')),
      says('On.'),
    );
    const cadre = await host(createWorkspace(settings()));
    await cadre.say('Go.');
    await until('the first words', async () => (await cadre.chat('ea')).some(({ text }) => text === 'So far'));
    await cadre.call('stop_agent', { name: 'ea' });
    await until('the connection to close', () => closed);
    assert.equal((await cadre.ask('Go on.')).output, 'On.');
    assert.match(model.last(), /Go\..*So far.*stopped that turn.*Go on\./);
  });

  it('keeps the goal while it has no model, no key or a bad key', async () => {
    const workspace = createWorkspace({ agent: { default: 'builtin' } });
    const secrets = new Map<string, string>();
    const cadre = await host(workspace, { abilities: { secret: async (name) => secrets.get(name) } });
    const status = async () => (await cadre.call('list_backends', {})).backends.find(({ name }) => name === 'builtin');
    const resume = () => cadre.call('resume_agent', { name: 'ea' }).then(cadre.settle);
    assert.match((await cadre.ask('The goal.')).error, /has no model/);
    assert.equal((await cadre.becomes('ea', 'error')).hold.kind, 'missing');
    assert.equal((await status()).available, false);

    workspace.configure(settings({ model: local({ apiKeyEnv: 'UNSET' }) }));
    await until('the new settings', async () => (await status()).available);
    assert.match((await resume()).error, /no API key.*Set UNSET/);
    assert.equal((await cadre.becomes('ea', 'waiting')).hold.kind, 'sign-in');

    model.script(refuses(401, 'Incorrect API key provided: sk-dummydummydummydummy'), says('In.'));
    secrets.set(secretNameFor(model.url), 'sk-dummydummydummydummy');
    assert.match((await resume()).error, /wants a valid API key.*\[redacted\]/);
    secrets.set(secretNameFor(model.url), 'good');
    assert.equal((await resume()).output, 'In.');
    assert.equal(model.requests.at(-1).headers.authorization, 'Bearer good');
    assert.equal(model.last().split('The goal.').length, 2);
  });

  it("sends a provider's key neither to another address nor after a redirect", async () => {
    const workspace = createWorkspace(settings({ model: local({ provider: 'anthropic' }) }));
    workspace.env.ANTHROPIC_API_KEY = 'default-dummy';
    model.script(refuses(307, 'Moved', { location: `${model.url}/elsewhere` }));
    const cadre = await host(workspace, {
      abilities: { secret: async (name) => (name.includes('anthropic.com') ? 'stored-dummy' : undefined) },
    });
    assert.match((await cadre.ask('Go.')).error, /307/);
    assert.equal(model.requests.length, 1);
    assert.doesNotMatch(JSON.stringify(model.requests), /dummy/);
  });

  it('goes on with its conversation on a model that is chosen meanwhile', async () => {
    const workspace = createWorkspace(settings());
    const cadre = await host(workspace);
    await cadre.ask('First.');
    workspace.configure(settings({ model: local({ id: 'larger' }) }));
    await cadre.ask('Second.');
    assert.match(model.last(), /"model":"larger".*First\..*Second\./);
  });

  it("gives Anthropic the ids of another model's calls in a form that it takes", async () => {
    const workspace = createWorkspace(settings());
    const toolCalls = [{ id: 'functions.list_agents:0', name: 'list_agents', arguments: '{}' }];
    model.script(calls('list_agents', {}, { toolCalls }));
    const cadre = await host(workspace);
    await cadre.ask('First.');
    assert.match(model.last(), /"tool_call_id":"functions\.list_agents:0"/);
    workspace.configure(settings({ model: local({ provider: 'anthropic' }) }));
    await cadre.ask('Second.');
    assert.match(model.last(), /"id":"functions_list_agents_0".*"tool_use_id":"functions_list_agents_0"/);
  });

  it('names a plugin that does not exist', async () => {
    const cadre = await host(createWorkspace(settings({ plugins: ['cod'] })));
    assert.match((await cadre.ask('Go.')).error, /no plugin "cod"\. Did you mean "code"\?/);
  });
});
