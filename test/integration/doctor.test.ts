import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { checkSetupWithoutFolder } from '../../src/controller/setup/without-folder';
import { NEVER } from '../support/acp-host';
import { cadre, endCommands, start } from '../support/cli';
import { allGone, descendantsOf } from '../support/processes';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';

const support = (name: string) => path.join(__dirname, '..', 'support', name);
const unruly = (config: object) => ({
  kind: 'acp',
  command: process.execPath,
  args: [support('unruly-agent.mjs'), JSON.stringify(config)],
});

/** With no agent, npx, Python or browser on its PATH, but these programs. */
function bareWorkspace(settings: object, programs: Record<string, string> = {}): Workspace {
  const workspace = createWorkspace(settings);
  workspace.env.PATH = scratchDir();
  for (const [name, line] of Object.entries(programs))
    fs.writeFileSync(path.join(workspace.env.PATH, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  return workspace;
}

async function doctor(workspace: Workspace, ...args: string[]) {
  const { code, stdout, stderr } = await cadre(workspace, 'doctor', '--json', ...args);
  assert.equal(stderr, '');
  const { ready, checks } = JSON.parse(stdout);
  for (const { id, state, fix } of checks) assert.ok(state === 'ready' || fix.text, `${id} has no fix.`);
  return { code, ready, ...Object.fromEntries(checks.map((check) => [check.id, check])) };
}

describe('cadre doctor', () => {
  const server = http.createServer(({ headers }, response) =>
    response.writeHead(headers.authorization === 'Bearer right' ? 200 : 401).end('{}'),
  );
  before(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  after(() => server.close().closeAllConnections());
  afterEach(endCommands);

  it("asks the user's own agents, models and servers, and sends no prompt", async () => {
    const url = `http://127.0.0.1:${server.address().port}`;
    const builtin = (apiKeyEnv: string) => ({
      kind: 'builtin',
      model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${url}/v1`, apiKeyEnv },
    });
    const log = path.join(scratchDir(), 'log');
    const workspace = bareWorkspace({
      landing: { verify: 'npm test' },
      backends: {
        willing: unruly({ log }),
        broken: unruly({ on: { initialize: [{ stderr: 'No libfoo.' }, { exit: 3 }] } }),
        absent: { kind: 'process', command: 'no-such-program' },
        keyed: builtin('RIGHT'),
        refused: builtin('WRONG'),
        keyless: builtin('UNSET'),
      },
      mcp: {
        servers: {
          odd: { command: process.execPath, args: [support('odd-mcp-server.mjs')] },
          locked: { url, type: 'http' },
          gone: { command: 'no-such-server' },
        },
      },
    });
    Object.assign(workspace.env, { RIGHT: 'right', WRONG: 'wrong' });
    workspace.signOut();
    const found = await doctor(workspace);

    const states = (kind: string, names: string) => names.split(' ').map((name) => found[`${kind}:${name}`].state);
    assert.deepEqual(states('agent', 'willing keyed'), ['ready', 'ready']);
    assert.deepEqual(states('agent', 'scripted refused keyless'), ['sign-in', 'sign-in', 'sign-in']);
    assert.deepEqual(states('agent', 'broken absent claude builtin'), ['missing', 'missing', 'missing', 'missing']);
    assert.deepEqual(states('mcp', 'odd locked gone'), ['ready', 'sign-in', 'missing']);
    assert.match(found['agent:willing'].detail, /Only a prompt will show/);
    assert.match(found['agent:broken'].detail, /exited with code 3[^]*No libfoo/);
    assert.equal(found['agent:refused'].fix.keyAddress, url);
    assert.match(found['agent:keyless'].fix.text, /^Set UNSET/);
    assert.deepEqual([found.code, found.ready, found.verify.state, found.pty.state], [0, true, 'ready', 'ready']);

    const asked = fs.readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse);
    assert.deepEqual(
      asked.map(({ method }) => method),
      ['initialize', 'session/new'],
    );
    assert.deepEqual(fs.readdirSync(asked[1].params.cwd), []);
  });

  it('names what is too old, absent or misspelt, and with --quick starts no agent', async () => {
    const settings = { agent: { default: 'scriptd' }, slack: { allowedUsers: ['U012AB3CD'] } };
    const workspace = bareWorkspace(settings, { git: 'echo git version 2.9.5', node: 'echo v18.20.0', npx: 'exit 1' });
    const found = await doctor(workspace, '--quick');
    assert.match(found.git.detail, /2\.9\.5 is too old/);
    assert.match(found.node.detail, /18 is too old/);
    assert.match(found.settings.detail, /Did you mean "scripted"/);
    assert.match(found.slack.detail, /lacks SLACK_BOT_TOKEN and SLACK_APP_TOKEN/);
    assert.deepEqual([found.python.state, found.desktop.state, found.verify.state], ['missing', 'missing', 'missing']);
    assert.deepEqual([found.code, found.ready, workspace.log()], [1, false, []]);
  });

  it('prints each line with its fix, also while a settings file is broken', async () => {
    const workspace = bareWorkspace({});
    workspace.write('.cadre/config.yaml', 'limits: { maxDepth: deep }\n');
    const { code, stdout } = await cadre(workspace, 'doctor', '--quick');
    assert.equal(code, 1);
    assert.match(stdout, /Settings +missing +.*config\.yaml:1.*\n +Fix: Correct that/);
    assert.match(stdout, /Codex +missing +.*\n +Fix: Install Node\.js 22 or later, with npm\.\n +https:\/\/nodejs/);
  });

  it('ends an agent that hangs when it is interrupted', async () => {
    const log = path.join(scratchDir(), 'log');
    const workspace = bareWorkspace({ backends: { slow: unruly({ log, on: { initialize: [{ hang: true }] } }) } });
    const { child, done } = start(workspace, 'doctor');
    await until('the agent to be asked', () => fs.existsSync(log));
    const started = descendantsOf(child.pid).map(({ pid }) => pid);
    child.kill('SIGINT');
    assert.equal((await done).code, 130);
    await allGone(started);
  });

  it('works for a window that has no folder', async () => {
    const { home, env } = bareWorkspace({});
    const installation = path.join(__dirname, '..', '..');
    const host = { home, installation, overrides: () => [], environment: () => Promise.resolve(env) };
    const { ready, checks } = await checkSetupWithoutFolder(host, true, NEVER);
    assert.ok(ready);
    assert.match(checks.find(({ id }) => id === 'agent:scripted').detail, /It starts/);
    assert.ok(!checks.some(({ id }) => id === 'verify'));
  });
});
