import assert from 'node:assert/strict';
import { sumSpend } from '../../../src/agents/budget';
import { closeHosts, host } from '../../support/host';
import { shellAgent, statusesOf, task, writeTeam } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

describe('a run whose team file was fixed', () => {
  afterEach(closeHosts);
  const writer = { name: 'writer', backend: 'scripted' };

  it('is retried as the file is now, and keeps what is done and what was spent', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'do write': [{ say: 'Written.' }, { tokens: [700, 30] }] });
    const tasks = [task('write', 'writer'), task('test', 'tester', { dependsOn: ['write'] })];
    const cadre = await host(workspace);
    const file = writeTeam(workspace, { agents: [writer, shellAgent('tester', 'exit 1')], tasks });
    const { run_id } = await cadre.call('run_team', { file });
    assert.equal((await cadre.call('await_run', { run_id })).phase, 'failed');

    workspace.write(file, 'agents: 3');
    await assert.rejects(cadre.call('retry_task', { run_id, task: 'test' }), /team\.yaml:1/);
    const fixed = [tasks[0], task('prepare', 'tester'), task('test', 'tester', { dependsOn: ['write', 'prepare'] })];
    writeTeam(workspace, { agents: [writer, shellAgent('tester', 'echo passed')], tasks: fixed });
    const before = cadre.agent('writer').key;
    await cadre.call('retry_task', { run_id, task: 'test' });
    const result = await cadre.call('await_run', { run_id });
    assert.deepEqual(statusesOf(result), { write: 'completed', prepare: 'completed', test: 'completed' });
    assert.equal(workspace.prompts('ea').length, 1);
    await until('the new writer alone', () => !cadre.mirror.agents.has(before) && cadre.agent('writer')?.killed);
    const shown = sumSpend([...cadre.mirror.agents.values()].map(({ spend }) => spend));
    assert.deepEqual(shown, { inputTokens: 700, outputTokens: 30 });

    await cadre.close();
    assert.deepEqual(await (await host(workspace)).call('get_run', { run_id }), result);
  });

  it('takes a new description while it is still going, and says why it cannot take new agents', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'do write': [{ waitFor: 'go' }] });
    const team = (line: string, description: string) => ({
      agents: [writer, shellAgent('tester', line)],
      tasks: [task('write', 'writer'), task('test', 'tester', { description })],
    });
    const cadre = await host(workspace);
    const { run_id } = await cadre.call('run_team', { file: writeTeam(workspace, team('grep right', 'wrong')) });
    await until('the failure', () => cadre.mirror.runs.get(run_id)?.tasks.failed === 1);
    writeTeam(workspace, team('true', 'wrong'));
    await assert.rejects(cadre.call('retry_task', { run_id, task: 'test' }), /still going with the old ones/);
    writeTeam(workspace, team('grep right', 'right'));
    await cadre.call('retry_task', { run_id, task: 'test' });
    workspace.signal('go');
    assert.equal((await cadre.call('await_run', { run_id })).phase, 'completed');
  });
});
