import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { asBackend } from '../../src/backends/simple';
import { closeHosts, host } from '../support/host';
import { scratchDir } from '../support/scratch';
import { task } from '../support/teams';
import { createWorkspace } from '../support/workspace';
import { scripted } from '../unit/agent/script';

describe('what programs and other extensions build on', () => {
  let cadre;
  before(async () => (cadre = await import(path.resolve(__dirname, '../../dist/index.js'))));
  afterEach(closeHosts);

  it("makes an agent of the built package's plugin builders and engine providers", async () => {
    const reply =
      '<code_env><function=execute_bash><parameter=command>echo $((6 * 7))</parameter></function></code_env>';
    const { model, system } = scripted([reply, '<answer>It is 42.</answer>']);
    const engines = ['Code', 'Mcp', 'Gui'].map((name) => new cadre[`${name}ToolCallEngineProvider`]());
    const log: string[] = [];
    const agent = cadre.AgentBuilder.create({ model, cwd: scratchDir(), log: (line: string) => log.push(line) })
      .addPlugin(cadre.codePluginBuilder())
      .addPlugin(cadre.mcpPluginBuilder())
      .addPlugin(cadre.guiPluginBuilder())
      .build({ toolCallEngine: cadre.createComposableToolCallEngineFactory({ engines }) });
    const { output, toolCalls } = await agent.run('Multiply.').finally(() => agent.dispose());
    assert.equal(output, 'It is 42.');
    assert.match(toolCalls[0].result.text, /^42$/m);
    assert.match(system(), /environments: code, MCP, computer\.[^]*<code_env>[^]*<mcp_env>[^]*<computer_env>/);
    assert.deepEqual(
      log.map((line) => /"(\w+)" started in \d+ ms/.exec(line)?.[1]),
      ['code', 'mcp', 'gui'],
    );
  });

  it('passes over the model of an agent that has a backend', async () => {
    const backend = { kind: 'process', command: 'cat' };
    const agent = { backend, model: 'nobody/knows', temperature: 1, maxTurns: 1 };
    assert.equal((await new cadre.Cadre({ cwd: scratchDir() }).runAgent(agent, 'hello')).output, 'hello');
  });

  it('takes a registered backend for a worker, in agent.workdir, and for a team', async () => {
    const workspace = createWorkspace({ agent: { default: 'scripted', workdir: 'app' } });
    fs.mkdirSync(path.join(workspace.folder, 'app'));
    const where = asBackend({ run: (_prompt, { cwd }) => path.basename(cwd) });
    const window = await host(workspace, { backends: () => new Map([['where', where]]) });
    await window.call('spawn_agent', { name: 'w', task: 'Where are you?', backend: 'where' });
    await window.settle();
    assert.equal((await window.call('get_agent', { name: 'w' })).last_output, 'app');
    const team = { agents: [{ name: 'm', backend: 'where' }], tasks: [task('t')] };
    const { run_id } = await window.call('run_team', { team });
    assert.equal((await window.call('await_run', { run_id })).tasks[0].output, 'project');
  });
});
