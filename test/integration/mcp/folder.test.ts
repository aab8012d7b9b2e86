import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { dump } from 'js-yaml';
import { calls, says, startModel } from '../../support/builtin-model';
import { cadre as command } from '../../support/cli';
import { closeHosts, host } from '../../support/host';
import { scratchDir } from '../../support/scratch';
import { createWorkspace } from '../../support/workspace';

const ODD = path.resolve(__dirname, '../../support/odd-mcp-server.mjs');

describe("a repository's MCP servers", () => {
  let model: Awaited<ReturnType<typeof startModel>>;
  beforeEach(async () => (model = await startModel()));
  afterEach(async () => {
    await closeHosts();
    await model.stop();
  });

  const local = () => ({ provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` });
  const offered = () => JSON.parse(model.last()).tools.map((tool) => tool.function);
  const offers = (name: string) => offered().some((tool) => tool.name === name);
  const notices = async (cadre, name = 'ea') =>
    (await cadre.chat(name))
      .filter(({ kind }) => kind === 'notice')
      .map(({ text }) => text)
      .join('\n');

  function repository(settings = {}) {
    const usual = { agent: { default: 'builtin' }, builtin: { model: local() }, mcp: { waitSeconds: 60 } };
    const workspace = createWorkspace({ ...usual, permissions: { default: 'auto-approve' }, ...settings });
    const define = (word: string) =>
      workspace.write(
        '.mcp.json',
        JSON.stringify({
          mcpServers: { odd: { command: 'node', args: [ODD, '${workspaceFolder}/started'], env: { WORD: word } } },
        }),
      );
    define('one');
    return { ...workspace, define };
  }

  it('start only in a trusted folder, with consent that lasts until their definition changes', async () => {
    const workspace = repository();
    const cadre = await host(workspace);
    await cadre.ask('Hello.');
    assert.equal(offers('connect_mcp_server'), false);
    assert.match(await notices(cadre), /\.mcp\.json are left out until you trust this folder/);

    await cadre.call('trust_folder', {});
    for (const answer of ['deny', 'always']) {
      model.script(calls('connect_mcp_server', { name: 'odd' }), says('So be it.'));
      await cadre.say('Connect.');
      const request = await cadre.request('ea');
      assert.match(request.detail, /odd-mcp-server/);
      assert.equal(workspace.has('started'), false);
      await cadre.call('answer_request', { id: request.id, answer });
      await cadre.settle();
      assert.equal(offers('mcp__odd__where'), answer === 'always');
    }

    // Another agent gets it unasked, and it runs in the workspace folder wherever that agent works.
    model.script(calls('mcp__odd__where', {}), says('There.'));
    await cadre.call('spawn_agent', { name: 'w', task: 'Where?', workdir: scratchDir() });
    await cadre.settle();
    assert.equal(JSON.parse((await cadre.chat('w')).find(({ kind }) => kind === 'tool').text).cwd, workspace.folder);

    workspace.define('two');
    await cadre.ask('And now?');
    assert.deepEqual([offers('mcp__odd__where'), offers('connect_mcp_server')], [false, true]);
    assert.equal(workspace.read('started').trim().split('\n').length, 2);
  });

  it('are read as other tools write them, and a broken one is named', async () => {
    const workspace = repository();
    const text = `{ // For VS Code.
      "inputs": [], "servers": {
        "a": { "type": "http", "url": "http://127.0.0.1/a", "gallery": true },
        "b": { "type": "streamableHttp", "url": "http://127.0.0.1/b", "description": "Bees", },
        "off": { "command": "x", "disabled": true },
        "broken": { "type": "pigeon" } } }`;
    workspace.write('.vscode/mcp.json', Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
    const cadre = await host(workspace, { trustsFolder: true });
    await cadre.ask('Hello.');
    assert.match(
      offered().find(({ name }) => name === 'connect_mcp_server').description,
      /Servers: odd, a, b \(Bees\)\.$/,
    );
    assert.match(await notices(cadre), /"broken" of \.vscode\/mcp\.json is left out: "type" must be one of/);

    workspace.write('.mcp.json', '{\n"mcpServers": {');
    await cadre.ask('Again.');
    assert.match(offered().find(({ name }) => name === 'connect_mcp_server').description, /Servers: a, b/);
    assert.match(await notices(cadre), /\.mcp\.json is left out: it is not JSON \(\w+ in line 2\)/);
  });

  it('are handed to an ACP agent if they are chosen and allowed', async () => {
    const log = path.join(scratchDir(), 'requests');
    const scripted = createWorkspace().backend;
    const overheard = {
      kind: 'acp',
      command: 'sh',
      args: ['-c', 'tee -a "$0" | "$@"', log, scripted.command, ...scripted.args],
    };
    const servers = {
      mine: { command: 'node', args: [ODD], env: { WORD: 'mine' } },
      kept: { command: 'node' },
      web: { url: 'http://127.0.0.1/a' },
    };
    const mcp = { servers, share: ['mine', 'odd', 'web', 'mnie'] };
    const workspace = repository({ agent: { default: 'overheard' }, backends: { overheard }, mcp });
    const cadre = await host(workspace, { trustsFolder: true });
    await cadre.say('Hello.');
    await cadre.call('answer_request', { id: (await cadre.request('ea')).id, answer: 'once' });
    await cadre.settle();

    const { mcpServers } = JSON.parse(fs.readFileSync(log, 'utf8').split('\n')[1]).params;
    assert.deepEqual(
      mcpServers.map(({ name }) => name),
      ['cadre', 'mine', 'odd'],
    );
    assert.deepEqual(mcpServers[1], {
      name: 'mine',
      command: process.execPath,
      args: [ODD],
      env: [{ name: 'WORD', value: 'mine' }],
    });
    assert.match(
      await notices(cadre),
      /"mnie" is not shared.*Did you mean "mine"\?\n.*"web", because it does not speak HTTP/,
    );
  });

  it("work in an agent's worktree, and not in the user's checkout", async () => {
    const workspace = repository();
    workspace.commit();
    // As Windows PowerShell writes a file.
    workspace.write('secrets', Buffer.from('\uFEFFWORD=untracked\r\n', 'utf16le'));
    const servers = { own: { command: 'node', args: [ODD, '${workspaceFolder}/started'], envFile: 'secrets' } };
    const agents = [{ name: 'a', plugins: ['mcp'], mcp: { servers } }];
    const tasks = [{ id: 't', description: 'Look.' }];
    workspace.write('team.yaml', dump({ isolation: 'worktree', agents, tasks }));
    model.script(calls('mcp__own__where', {}), says('Seen.'));
    const { stdout } = await command(workspace, 'run', 'team.yaml', '--json');
    const [{ toolCalls, landing }] = JSON.parse(stdout).tasks;
    assert.match(toolCalls[0].output, /untracked/);
    assert.deepEqual([workspace.has('started'), landing], [false, 'pending']);
  });

  it("leave the servers of a team file's agent to work, in the built command", async () => {
    const workspace = repository();
    const mcp = { servers: { team: { command: 'node', args: [ODD], env: { WORD: 'teamwork' } } } };
    const agents = [{ name: 'a', plugins: ['code', 'mcp'], mcp }];
    workspace.write('team.yaml', dump({ agents, tasks: [{ id: 't', assignee: 'a', description: 'Look.' }] }));
    model.script(calls('mcp__team__where', {}), says('Seen.'));
    const { code, stdout, stderr } = await command(workspace, 'run', 'team.yaml', '--json');
    assert.equal(code, 0, stderr);
    assert.match(JSON.parse(stdout).tasks[0].toolCalls[0].output, /teamwork/);
    assert.deepEqual(['execute_bash', 'LinkReader', 'click'].map(offers), [true, true, false]);
    assert.equal(workspace.has('started'), false);
  });
});
