import assert from 'node:assert/strict';
import { cadre as command, endCommands, start } from '../support/cli';
import { closeHosts } from '../support/host';
import { createWorkspace } from '../support/workspace';

describe('work that was interrupted', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('is seen through by "cadre resume" after a "cadre ask" that was killed', async () => {
    const workspace = createWorkspace();
    workspace.script({ Goal: [{ waitFor: 'go' }, { say: 'Reached.' }] });
    const ask = start(workspace, 'ask', 'Goal');
    await workspace.waiting('ea', 'go');
    ask.child.kill('SIGKILL');
    await ask.done;
    workspace.signal('go');
    const { code, stdout } = await command(workspace, 'resume');
    assert.deepEqual([code, stdout, (await command(workspace, 'resume')).code], [0, 'Reached.\n', 2]);
  });
});
