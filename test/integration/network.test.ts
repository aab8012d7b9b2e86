import assert from 'node:assert/strict';
import dns from 'node:dns/promises';
import { json } from 'node:stream/consumers';
import { mock } from 'node:test';
import { McpPlugin } from '../../src/builtin/plugins/mcp/plugin';
import { detach } from '../../src/controller/detach';
import { dispatcherFor, proxyVariables } from '../../src/system/network';
import { calls, says, startModel } from '../support/builtin-model';
import { cadre, endCommands } from '../support/cli';
import { startProxy } from '../support/company-network';
import { plan, pursue } from '../support/goals';
import { closeHosts, host, testHost } from '../support/host';
import { hostRepository } from '../support/landing';
import { closeAll, closeLater, failsWith, rig, serveHttp } from '../support/plugin-rig';
import { allGone } from '../support/processes';
import { confinedRepository } from '../support/sandbox';
import { startSlack } from '../support/slack-server';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

const MCP_RESULTS = {
  initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'w', version: '1' } },
  'tools/list': { tools: [{ name: 'look', inputSchema: { type: 'object' } }] },
  'tools/call': { content: [{ type: 'text', text: 'Found in the wiki.' }] },
};

describe("behind a company's proxy", function () {
  this.timeout(90_000);
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  let model: Awaited<ReturnType<typeof startModel>>;
  const visited = () => [...new Set(proxy.visits)].sort();
  const withModel = (more = {}, builtin = {}) =>
    createWorkspace({
      agent: { default: 'builtin' },
      permissions: { default: 'auto-approve' },
      builtin: {
        model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${proxy.publish('model', model.url)}/v1` },
        modelRetries: 0,
        ...builtin,
      },
      ...more,
    });

  beforeEach(async () => {
    [proxy, model] = await Promise.all([startProxy(), startModel()]);
    // As on a network where only the proxy can look up a name.
    mock.method(dns, 'lookup', () => Promise.reject(Object.assign(new Error('No such name'), { code: 'ENOTFOUND' })));
  });
  afterEach(async () => {
    mock.restoreAll();
    await Promise.all([closeHosts(), endCommands()]);
    await Promise.all([closeAll(), proxy.stop(), model.stop()]);
  });

  it('the command reaches its model and an MCP server', async () => {
    const wiki = await serveHttp(async (request, response) => {
      const { id, method } = request.method === 'POST' ? await json(request) : {};
      if (id === undefined) return void response.writeHead(method ? 202 : 405).end();
      response.writeHead(200, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ jsonrpc: '2.0', id, result: MCP_RESULTS[method] }));
    });
    const url = proxy.publish('wiki', wiki.url).replace('https', 'http');
    const workspace = withModel({ mcp: { servers: { wiki: { url } } } });
    model.script(calls('mcp__wiki__look', {}), says('It is in the wiki.'));
    const { stdout, stderr } = await cadre({ ...workspace, env: { ...workspace.env, ...proxy.env } }, 'ask', 'Where?');
    assert.match(stdout, /It is in the wiki\./, stderr);
    assert.match(model.last(), /Found in the wiki\./);
    assert.deepEqual(visited(), ['model.corp.test:443', 'wiki.corp.test']);
  });

  it("the background controller takes the editor's setting for its model and Slack, and follows a change", async () => {
    const slack = await startSlack();
    closeLater(slack.close);
    slack.linkAt = proxy.publish('socket', slack.address.CADRE_SLACK_API_URL).replace('https', 'wss');
    const CADRE_SLACK_API_URL = `${proxy.publish('slack', slack.address.CADRE_SLACK_API_URL)}/api/`;
    const workspace = withModel({ slack: { allowedUsers: ['UOWNER001'] } });
    const settings = (url: string) => ({ overrides: [], secrets: {}, proxy: proxyVariables(url, [], {}) });
    const own = process.env;
    process.env = { ...workspace.env, ...slack.env, CADRE_SLACK_API_URL, SSL_CERT_FILE: proxy.authority };
    const windowSettings = settings(`http://pat:wrong-password@${proxy.address}`);
    const { pid } = await detach(workspace.folder, testHost(workspace), { windowSettings }).finally(
      () => (process.env = own),
    );
    closeLater(() => (process.kill(pid), allGone([pid])));

    const window = await host(workspace);
    const { error } = await window.ask('Hello.');
    assert.match(error, /model\.corp\.test could not be reached, because the proxy wants a valid user name and/);
    assert.doesNotMatch(error, /wrong-password/);

    await window.call('furnish_host', settings(proxy.url));
    model.script(says('Through at last.'), says('Through at last.'));
    const { ts } = await slack.write('UOWNER001', 'Are you there?');
    assert.deepEqual(await slack.thread(ts, 1), ['Through at last.']);
    assert.deepEqual(visited(), ['model.corp.test:443', 'slack.corp.test:443', 'socket.corp.test:443']);
  });

  it('the link reader follows links whose names only the proxy knows, and asks first about a private one', async () => {
    const site = await serveHttp(({ url }, response) => {
      const location = { '/old': 'https://docs.corp.test/new', '/inside': 'http://wiki.internal/' }[url];
      response.writeHead(location ? 302 : 200, location && { location }).end('The manual.');
    });
    proxy.publish('docs', site.url);
    const asked: string[] = [];
    const askPermission = async ({ action }) => {
      asked.push(action.name);
      return action.needsConsent ? { allowed: false, reason: action.needsConsent } : { allowed: true };
    };
    const read = (url: string, env: object) => {
      const agent = rig(new McpPlugin(), { env });
      agent.agent.workplace.askPermission = askPermission;
      return agent.call('LinkReader', { url });
    };
    assert.match((await read('http://docs.corp.test/old', proxy.env)).text, /Redirected to https:.*The manual\./s);
    assert.deepEqual(proxy.visits, ['docs.corp.test', 'docs.corp.test:443']);
    failsWith(await read('https://docs.corp.test/inside', proxy.env), /wiki\.internal has a private address/);
    assert.equal(asked.at(-1), 'LinkReader on the private host wiki.internal');
    failsWith(await read('https://docs.corp.test/', { ...proxy.env, NO_PROXY: '.corp.test' }), /was not found/);
    failsWith(await read('https://docs.corp.test/', { ...proxy.env, NODE_EXTRA_CA_CERTS: '' }), /certificate/);
  });

  it("a sandboxed worker goes on through the editor's proxy, trusts the authority, and never sees the password", async () => {
    const overTls = await startProxy({ overTls: true });
    closeLater(overTls.stop);
    const site = await serveHttp((_request, response) => response.end('The package.'));
    const url = overTls.publish('packages', site.url);
    const repository = confinedRepository({}, { sandbox: { allowedHosts: ['packages.corp.test'] } });
    const run = `curl -sS --cacert "$NODE_EXTRA_CA_CERTS" ${url} > got 2>&1; cat /proc/*/environ | grep -ac of-the-proxy > seen`;
    plan(repository, 'Go.', { a: [{ run }, { say: 'Done.' }] });
    const hosted = await hostRepository(repository, {
      environment: async () => ({ ...repository.env, NODE_EXTRA_CA_CERTS: overTls.authority }),
      proxy: () => proxyVariables(overTls.url, [], {}),
    });
    const { branch } = await pursue(hosted, 'Go.');
    assert.deepEqual(
      [repository.git('show', `${branch}:got`), repository.git('show', `${branch}:seen`), overTls.visits],
      ['The package.', '0', ['packages.corp.test:443']],
    );
  });

  it('leaves the proxy out for this machine and for the hosts of NO_PROXY', async () => {
    const site = await serveHttp((_request, response) => response.end());
    const { port } = new URL(site.url);
    const lookup = (_name, _options, done) => done(null, [{ address: '127.0.0.1', family: 4 }]);
    const statusAt = async (name: string, NO_PROXY: string) => {
      const dispatcher = await dispatcherFor({ ...proxy.env, NO_PROXY }, { lookup });
      closeLater(() => dispatcher.destroy());
      return (await dispatcher.request({ origin: `http://${name}:${port}`, path: '/', method: 'GET' })).statusCode;
    };
    const cases = [
      ['127.0.0.1', ''],
      ['localhost', 'other.test'],
      ['a.corp.test', 'other.test, .CORP.test'],
      ['a.corp.test', 'other.test,*'],
      ['a.corp.test', 'other.test'],
    ];
    assert.deepEqual(await Promise.all(cases.map(([name, list]) => statusAt(name, list))), [200, 200, 200, 200, 403]);
  });

  it('closes a tunnel that has left the dispatcher, as that of a WebSocket has', async () => {
    const site = await serveHttp(() => undefined);
    site.server.on('upgrade', (_request, socket) =>
      socket
        .on('end', () => socket.end())
        .resume()
        .write('HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n'),
    );
    const hangUp = new AbortController();
    const dispatcher = await dispatcherFor(proxy.env, { signal: hangUp.signal });
    const { socket } = await dispatcher.upgrade({ origin: proxy.publish('socket', site.url), path: '/' });
    socket.on('error', () => undefined);
    assert.equal(proxy.tunnels.size, 1);
    hangUp.abort();
    await until('the tunnel to close', () => proxy.tunnels.size === 0);
  });
});
