import assert from 'node:assert/strict';
import { cadre as command, endCommands, start } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { task, writeTeam } from '../support/teams';
import { createWorkspace } from '../support/workspace';

describe('work that was interrupted', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('goes on by itself with recovery.autoResume, in its own conversation, told so, and repeating nothing finished', async () => {
    const workspace = createWorkspace({ recovery: { autoResume: true } });
    workspace.script({ 'do second': [{ think: 'Hm.' }, { waitFor: 'go' }] });
    const team = {
      agents: [{ name: 'a', backend: 'scripted' }],
      tasks: [task('first'), task('second', 'a', { dependsOn: 'first' })],
    };
    const run = start(workspace, 'run', writeTeam(workspace, team));
    await workspace.waiting('ea', 'go');
    run.child.kill('SIGKILL');
    await run.done;
    await command(workspace, 'list');
    workspace.signal('go');
    const cadre = await host(workspace);
    const [{ id }] = (await cadre.call('list_runs', {})).runs;
    assert.equal((await cadre.call('await_run', { run_id: id })).success, true);
    assert.deepEqual(
      workspace.log().flatMap(({ opened }) => opened ?? []),
      ['new', 'loaded'],
    );
    assert.deepEqual(
      workspace.prompts('ea').map((prompt) => [prompt.split('\n')[0], prompt.includes('was interrupted')]),
      [
        ['do first', false],
        ['do second', false],
        ['do second', true],
      ],
    );
  });
});
