import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { Account } from '../../../src/builtin/plugins/mcp/oauth/account';
import { newSealingKey, SEALING_KEY, SecretStore } from '../../../src/store/secrets';
import { calls, says, startModel } from '../../support/builtin-model';
import { endCommands, start } from '../../support/cli';
import { closeHosts, host } from '../../support/host';
import { serveWithOAuth } from '../../support/oauth-mcp-server';
import { closeAll, closeLater, freePort } from '../../support/plugin-rig';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const key = newSealingKey();
/** As a window's, whose secret storage has the key. */
const abilities = { secret: async (name: string) => (name === SEALING_KEY ? key : undefined) };

function filesWithTokens(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && fs.readFileSync(path.join(entry.parentPath, entry.name)).includes('tok-'))
    .map((entry) => path.relative(folder, path.join(entry.parentPath, entry.name)));
}

async function signIn(cadre) {
  const { id, url } = await cadre.call('begin_mcp_sign_in', { name: 'issues' });
  const [page] = await Promise.all([fetch(url), cadre.call('finish_mcp_sign_in', { id })]);
  return page.text();
}

describe('an MCP server that needs OAuth', () => {
  afterEach(() => Promise.all([endCommands(), closeHosts().then(closeAll)]));

  it('asks for a sign-in, works from the next prompt on, renews its token, and leaves none readable on disk', async () => {
    const [server, model] = await Promise.all([serveWithOAuth(), startModel()]);
    closeLater(() => model.stop());
    const workspace = createWorkspace({
      agent: { default: 'builtin' },
      permissions: { default: 'auto-approve' },
      builtin: { model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` }, plugins: ['mcp'] },
      mcp: { servers: { issues: { url: server.url } } },
    });
    const cadre = await host(workspace, { abilities });
    const whoami = async () => {
      model.script(calls('mcp__issues__whoami', {}), says('Done.'));
      await cadre.ask('Who am I?');
      return JSON.parse(model.last()).messages.at(-1).content;
    };
    assert.match(await whoami(), /There is no tool/);
    const warnings = (await cadre.chat('ea')).filter(({ kind }) => kind === 'notice').map(({ text }) => text);
    assert.match(warnings.join(), /"issues" needs you to sign in.*cadre mcp login issues/);
    assert.equal(server.clients.size, 0);

    assert.match(await signIn(cadre), /signed in to "issues"/);
    assert.equal(await whoami(), 'You are signed in.');
    server.state.access.clear();
    assert.deepEqual([await whoami(), server.state.renewals], ['You are signed in.', 1]);

    server.state.access.clear();
    server.state.refresh.clear();
    assert.match(await whoami(), /needs you to sign in/);
    await signIn(cadre);
    assert.equal(await whoami(), 'You are signed in.');
    await cadre.close();
    assert.deepEqual(filesWithTokens(workspace.home), []);
    assert.doesNotMatch(JSON.stringify(model.requests), /tok-/);
  });

  it('is renewed once for many agents, and its token goes to no other address', async () => {
    const [server, other] = await Promise.all([serveWithOAuth(), serveWithOAuth()]);
    const workspace = createWorkspace({ mcp: { servers: { issues: { url: server.url } } } });
    await signIn(await host(workspace, { abilities }));
    const account = () => new Account(server.url, new SecretStore(workspace.home, abilities));
    server.state.access.clear();
    const responses = await Promise.all([1, 2, 3, 4, 5].map(() => account().fetch(server.url)));
    assert.deepEqual([responses.map(({ status }) => status), server.state.renewals], [[405, 405, 405, 405, 405], 1]);
    assert.match(await (await account().fetch(other.url)).text(), /Missing Authorization header/);
    assert.equal(await new Account(server.url, new SecretStore(workspace.home)).stored(), undefined);
  });

  it('is shared with an ACP agent, which is started again with a new token when its own is due', async () => {
    const server = await serveWithOAuth();
    const workspace = createWorkspace({ mcp: { servers: { issues: { url: server.url } }, share: ['issues'] } });
    workspace.enable('speaks-http');
    const cadre = await host(workspace, { abilities });
    await signIn(cadre);
    await cadre.ask('Hello');
    await cadre.ask('Hello again');
    const now = Date.now;
    const later = mock.method(Date, 'now', () => now() + 58 * 60_000);
    await cadre.ask('An hour later').finally(() => later.mock.restore());
    const tokens = workspace.log('ea').flatMap(({ servers }) => servers?.[0].headers[0].value ?? []);
    assert.deepEqual(
      tokens,
      [...server.state.access].map((token) => `Bearer ${token}`),
    );
    assert.equal(tokens.length, 2);
  });

  it('takes a pasted address, but none of another sign-in, and reports a refusal', async () => {
    const server = await serveWithOAuth();
    const cadre = await host(createWorkspace({ mcp: { servers: { issues: { url: server.url } } } }));
    const signedIn = async () => (await cadre.call('list_mcp_sign_ins', {})).servers[0].signed_in;
    server.state.agrees = false;
    await assert.rejects(signIn(cadre), /sign-in to the MCP server "issues" failed.*access_denied/);
    server.state.agrees = true;

    const { id, url } = await cadre.call('begin_mcp_sign_in', { name: 'issues' });
    const address = (await fetch(url, { redirect: 'manual' })).headers.get('location');
    const stale = address.replace(/state=.*/, 'state=earlier');
    assert.equal((await fetch(stale)).status, 400);
    await assert.rejects(cadre.call('finish_mcp_sign_in', { id, address: stale }), /not the address/);
    assert.equal(await signedIn(), false);
    await cadre.call('finish_mcp_sign_in', { id, address: ` ${address}\n` });
    assert.equal(await signedIn(), true);
    await cadre.call('sign_out_of_mcp', { name: 'issues' });
    assert.equal(await signedIn(), false);
    await assert.rejects(cadre.call('begin_mcp_sign_in', { name: 'isues' }), /Did you mean "issues"/);
  });

  it("takes the user's own app where clients cannot register", async () => {
    const [server, callbackPort] = await Promise.all([serveWithOAuth({ registers: false }), freePort()]);
    const workspace = createWorkspace({ mcp: { servers: { issues: { url: server.url } } } });
    const cadre = await host(workspace);
    await assert.rejects(signIn(cadre), /Register an app with it, and set "oauth.clientId"/);
    server.clients.set('mine', {
      client_id: 'mine',
      client_secret: 'hush',
      redirect_uris: [`http://127.0.0.1:${callbackPort}/callback`],
    });
    const oauth = { clientId: 'mine', clientSecret: '${APP_SECRET:-hush}', callbackPort };
    workspace.configure({ mcp: { servers: { issues: { url: server.url, oauth } } } });
    assert.match(await signIn(cadre), /signed in/);
  });

  it('is signed in to from the command line, which keeps the tokens in a private file and prints none', async () => {
    const server = await serveWithOAuth();
    const workspace = createWorkspace({ mcp: { servers: { issues: { url: server.url } } } });
    const login = start(workspace, 'mcp', 'login', 'issues');
    await fetch(await until('the link', () => /http\S+authorize\S+(?=\n)/.exec(login.output.stderr)?.[0]));
    const { code, stdout, stderr } = await login.done;
    assert.deepEqual([code, stdout, /tok-/.test(stderr)], [0, 'Signed in to "issues".\n', false]);
    const [file, ...others] = filesWithTokens(workspace.home);
    assert.deepEqual(
      [path.dirname(file), others, fs.statSync(path.join(workspace.home, file)).mode & 0o777],
      ['secrets', [], 0o600],
    );

    server.state.access.clear();
    const inWindow = new Account(server.url, new SecretStore(workspace.home, abilities));
    assert.equal((await inWindow.fetch(server.url)).status, 405);
    assert.deepEqual(await new Account(server.url, new SecretStore(workspace.home)).stored(), await inWindow.stored());
  });
});
