import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { mock } from 'node:test';
import { McpPlugin, type McpPluginOptions } from '../../../src/builtin/plugins/mcp/plugin';
import { closeAll, closeLater, failsWith, freePort, rig, serveHttp } from '../../support/plugin-rig';
import { isRunning } from '../../support/processes';
import { until } from '../../support/until';
import { scripted } from '../../unit/agent/script';

const EVERYTHING = require.resolve('@modelcontextprotocol/server-everything/dist/index.js');
const odd = { command: process.execPath, args: [path.resolve(__dirname, '../../support/odd-mcp-server.mjs')] };
const mcp = (options: McpPluginOptions, more = {}) => rig(new McpPlugin({ waitSeconds: 60, ...options }), more);

/** It would listen on every interface, and `get-env` tells its environment. So it gets loopback, and no environment. */
const ON_LOOPBACK = `import net from 'node:net';
  const { listen } = net.Server.prototype;
  net.Server.prototype.listen = function (port, done) { return listen.call(this, Number(port), '127.0.0.1', done); };`;

async function everything(transport: string, port: number) {
  const preload = `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`;
  const child = spawn(process.execPath, ['--import', preload, EVERYTHING, transport], {
    env: { PORT: String(port) },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(child, 'close');
  const stop = () => (child.kill('SIGKILL'), closed);
  closeLater(stop);
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await until('the server to listen', () => log.includes(`port ${port}`));
  return stop;
}

/** Answers POST with plain JSON, and has nothing at GET. */
async function postOnly(answer: (params, headers) => string) {
  const state = { session: 'first', calls: 0 };
  const server = await serveHttp(async (request, response) => {
    const known = request.headers['mcp-session-id'] ?? state.session;
    if (request.method !== 'POST' || known !== state.session) return void response.writeHead(404).end();
    if (request.headers.authorization === 'Bearer wrong') return void response.writeHead(401).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return void response.writeHead(202).end();
    const results = {
      initialize: () => ({
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'plain', version: '1' },
      }),
      'tools/list': () => ({ tools: [{ name: 'look', inputSchema: { type: 'object' } }] }),
      'tools/call': () => (state.calls++, { content: [{ type: 'text', text: answer(params, request.headers) }] }),
    };
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': state.session });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, result: results[method]?.() ?? {} }));
  });
  return { ...server, state };
}

describe('the MCP plugin', () => {
  afterEach(closeAll);

  describe('against server-everything', () => {
    async function exercise(agent: ReturnType<typeof rig>) {
      const [echo, image, structured, links] = await agent.does(
        ['mcp__all__echo', { message: '你好' }],
        ['mcp__all__get-tiny-image', {}],
        ['mcp__all__get-structured-content', { location: 'Chicago' }],
        ['mcp__all__get-resource-links', { count: 1 }],
      );
      assert.equal(echo.text, 'Echo: 你好');
      assert.equal(image.images[0].mimeType, 'image/png');
      assert.ok(agent.lastPrompt().includes(image.images[0].data));
      assert.equal(typeof JSON.parse(structured.text).temperature, 'number');
      assert.match(links.text, /\]\(demo:\/\/resource/);
      failsWith(await agent.call('mcp__all__get-sum', { a: 1 }), /Invalid arguments/);
      assert.match(agent.system(), /The MCP server "all":\n# Everything/);
      assert.deepEqual(agent.notices(), []);
    }

    it('works over stdio, and tells the server its folder', async () => {
      const all = { command: process.execPath, args: [EVERYTHING, 'stdio'], timeout: 50 };
      const agent = mcp({ servers: { all } });
      await exercise(agent);
      const { inputSchema } = agent.requests[0].tools.find(({ name }) => name === 'mcp__all__get-sum');
      assert.deepEqual(inputSchema.required, ['a', 'b']);
      await until('the tool that depends on roots', async () =>
        (await agent.tools()).includes('mcp__all__get-roots-list'),
      );
      assert.ok((await agent.call('mcp__all__get-roots-list')).text.includes(`file://${agent.agent.workplace.cwd}`));
    });

    for (const [transport, route, type] of [
      ['streamableHttp', 'mcp', 'streamable-http'],
      ['sse', 'sse', undefined],
    ]) {
      it(`works over ${transport}, fails a call that the server dies in, and connects again`, async () => {
        const port = await freePort();
        const stop = await everything(transport, port);
        let progressed = false;
        const agent = mcp(
          { mcpServers: [{ name: 'all', type, url: `http://127.0.0.1:${port}/${route}` }] },
          { onToolOutput: () => (progressed = true) },
        );
        await exercise(agent);

        const cutOff = agent.call('mcp__all__trigger-long-running-operation', { duration: 600, steps: 6000 });
        await until('the call to make progress', () => progressed);
        await stop();
        failsWith(await cutOff, /The MCP server "all" failed: .*closed/);
        failsWith(await agent.call('mcp__all__echo', { message: 'x' }), /could not start.*nothing is listening/);
        await everything(transport, port);
        assert.equal((await agent.call('mcp__all__get-sum', { a: 40, b: 2 })).text, 'The sum of 40 and 2 is 42.');
      });
    }

    it("converts a text dialect's values to the types that the server asks for", async () => {
      const plugins = [
        new McpPlugin({ waitSeconds: 60, servers: { all: { command: process.execPath, args: [EVERYTHING] } } }),
      ];
      const reply =
        '<code_env><function=mcp__all__get-sum><parameter=a>40</parameter><parameter=b>2</parameter></function></code_env>';
      const { agent } = scripted([reply, 'Done.'], { plugins, dialect: 'code_env' });
      closeLater(() => agent.dispose());
      assert.equal((await agent.run('Add.')).toolCalls[0].result.text, 'The sum of 40 and 2 is 42.');
    });
  });

  it('lists every page of tools, follows a change, and starts a server again that has died', async () => {
    const agent = mcp(
      { servers: { odd: { ...odd, env: { WORD: '${GREETING}-${UNSET:-there}' } } } },
      { env: { GREETING: 'hi' } },
    );
    const listed = (await agent.tools()).filter((name) => name.startsWith('mcp__'));
    assert.deepEqual(
      listed.slice(0, 4),
      ['where', 'grow', 'die', 'hang'].map((name) => `mcp__odd__${name}`),
    );
    const [renamed, , grown, first] = await agent.does(
      [listed[4], {}],
      ['mcp__odd__grow', {}],
      ['mcp__odd__grown', {}],
      ['mcp__odd__where', {}],
    );
    assert.deepEqual(
      [renamed.text, grown.text, JSON.parse(first.text).word],
      ['files/read.all ran', 'grown ran', 'hi-there'],
    );

    failsWith(await agent.call('mcp__odd__die'), /"odd" failed: It exited with code 3\. out of cheese/);
    const { pid } = JSON.parse((await agent.call('mcp__odd__where')).text);
    assert.notEqual(pid, JSON.parse(first.text).pid);
    await agent.agent.dispose();
    assert.equal(isRunning(pid), false);
  });

  it('names each broken server, skips a disabled one, and goes on with the rest', async () => {
    const plain = await postOnly(() => 'fine');
    const agent = mcp({
      servers: {
        missing: { command: 'no-such-program' },
        silent: { command: 'sleep', args: ['600'], timeout: 0.2 },
        unset: { url: plain.url, headers: { authorization: '${NO_SUCH_KEY}' } },
        refused: { url: plain.url, headers: { authorization: 'Bearer wrong' } },
        empty: {},
        off: { ...odd, enable: false },
        good: { url: plain.url },
      },
    });
    assert.deepEqual(await agent.tools(), ['LinkReader', 'mcp__good__look']);
    const notices = agent.notices().sort().join('\n');
    assert.match(
      notices,
      /"empty".*needs a "command" or a "url".*\n.*"missing".*"no-such-program" was not found.*\n.*"refused".*credentials/,
    );
    assert.match(notices, /"silent".*did not answer in 0.2 seconds.*\n.*"unset".*NO_SUCH_KEY, which is not set\.$/);
  });

  it('does not wait for a server that hangs, and ends it with the agent', async () => {
    const agent = mcp({ waitSeconds: 0, servers: { silent: { command: 'sleep', args: ['600'], timeout: 600 } } });
    assert.deepEqual(await agent.tools(), ['LinkReader']);
    await agent.agent.dispose();
    assert.deepEqual(agent.notices(), []);
  });

  it('stops a call at its timeout, and when the turn is cancelled', async () => {
    const definition = { ...odd, timeout: 50 };
    const agent = mcp({ servers: { odd: definition } });
    const cancel = new AbortController();
    agent.replies.push([['mcp__odd__hang', {}]]);
    const running = agent.agent.run('Hang.', { signal: cancel.signal });
    await until('the call', () => agent.updates.some(({ title }) => title === 'odd: hang'));
    cancel.abort();
    assert.equal((await running).stopReason, 'cancelled');

    // A timeout also limits the start, so it is shortened only now, for a connection that may be tried again.
    definition.timeout = 2;
    await agent.call('mcp__odd__die');
    await until('a new connection', async () => !(await agent.call('mcp__odd__where')).isError);
    failsWith(await agent.call('mcp__odd__hang'), /did not answer in 2 seconds/);
  });

  it('sends its headers to a server that has nothing at GET, and repeats a call only for a forgotten session', async () => {
    const plain = await postOnly((_params, headers) => headers['x-key']);
    const agent = mcp(
      { servers: { plain: { type: 'http', url: plain.url, headers: { 'x-key': '${env:KEY}' } } } },
      { env: { KEY: 'dummy' } },
    );
    assert.equal((await agent.call('mcp__plain__look')).text, 'dummy');
    plain.state.session = 'second';
    assert.equal((await agent.call('mcp__plain__look')).text, 'dummy');
    assert.equal(plain.state.calls, 2);
  });

  it('makes no call that is denied', async () => {
    const plain = await postOnly(() => 'seen');
    const agent = mcp({ servers: { plain: { url: plain.url } } }, { permission: 'reject' });
    failsWith(await agent.call('mcp__plain__look'), /^Permission denied/);
    assert.equal(plain.state.calls, 0);
  });

  describe('Search', () => {
    it('is in neither the tools nor the prompt without a service', async () => {
      const agent = mcp({});
      assert.deepEqual(await agent.tools(), ['LinkReader']);
      assert.doesNotMatch(agent.system(), /Search/);
    });

    it('asks Google with its key, and Tavily once Google is down', async () => {
      const told = (header: string) => (params, headers) =>
        `${params.name} ${JSON.stringify(params.arguments)} ${headers[header]}`;
      const [google, tavily] = [await postOnly(told('x-serper-api-key')), await postOnly(told('authorization'))];
      const agent = mcp({ googleMcpUrl: google.url, googleApiKey: 'g', tavilyMcpUrl: tavily.url, tavilyApiKey: 't' });
      assert.deepEqual(await agent.tools(), ['Search', 'LinkReader']);
      assert.match(agent.system(), /search the web with Search/);
      assert.equal((await agent.call('Search', { query: 'zod' })).text, 'google_search {"q":"zod"} g');
      google.stop();
      assert.equal((await agent.call('Search', { query: 'zod' })).text, 'tavily_search {"query":"zod"} Bearer t');
    });

    it("goes through any server of the user's", async () => {
      const own = await postOnly((params) => JSON.stringify(params.arguments));
      const agent = mcp({
        servers: { own: { url: own.url } },
        search: { server: 'own', tool: 'look', argument: 'words' },
      });
      assert.equal((await agent.call('Search', { query: 'zod' })).text, '{"words":"zod"}');
    });
  });

  it('does not tell the reading service of a host that the user has listed as private', async () => {
    const service = await postOnly(() => 'read');
    const lookup = mock.method(dns, 'lookup', async () => [{ address: '127.0.0.1', family: 4 }]);
    closeLater(() => lookup.mock.restore());
    const wiki = await serveHttp((_request, response) => response.end('The plans.'));
    const agent = mcp({ linkReaderMcpUrl: service.url, privateHosts: ['wiki.example'] });
    const { text } = await agent.call('LinkReader', { url: wiki.url.replace('127.0.0.1', 'wiki.example') });
    assert.deepEqual([text, service.state.calls], ['The plans.', 0]);
  });

  it('hands a public link to the reading service, and never a private one', async () => {
    const service = await postOnly((params, headers) =>
      JSON.stringify([params.name, params.arguments, headers['x-text-browser-ak']]),
    );
    const agent = mcp({ linkReaderMcpUrl: service.url, linkReaderApiKey: 'k' });
    // Only the stand-in sees this name. Nothing looks it up.
    const input = { url: 'https://docs.example/a', description: 'limits' };
    assert.deepEqual(JSON.parse((await agent.call('LinkReader', input)).text), ['text_browser_view', input, 'k']);
    failsWith(await agent.call('LinkReader', { url: service.url }), /loopback address/);
    assert.equal(service.state.calls, 1);
  });
});
