import assert from 'node:assert/strict';
import { cadre, call, endCommands, start } from '../support/cli';
import { spawn } from '../support/host';
import { descendantsOf, isRunning } from '../support/processes';
import { createWorkspace } from '../support/workspace';

describe('the cadre command', () => {
  afterEach(endCommands);

  it('ask exits 1 when the EA fails, and that goal does not run with the next one', async () => {
    const workspace = createWorkspace();
    workspace.script({ first: [{ fail: 'The model is unknown' }] });
    const { code, stdout } = await cadre(workspace, 'ask', 'first', '--json');
    assert.equal(code, 1);
    assert.match(JSON.parse(stdout).error, /is unknown/);
    const { goal, ...second } = JSON.parse((await cadre(workspace, '--json', 'ask', 'second')).stdout);
    assert.deepEqual(second, { success: true, output: 'Noted.', held: [], changes: [], denied: [] });
    assert.deepEqual([JSON.parse(stdout).goal.status, goal.status], ['failed', 'answered']);
    assert.deepEqual(workspace.prompts('ea'), ['first', 'second']);
  });

  it('ask exits 130 on Ctrl-C, with the work called off and no process left', async () => {
    const workspace = createWorkspace();
    workspace.script({
      goal: [spawn('w', 'the task'), { waitFor: 'never' }],
      'the task': [{ background: 'sleep 600' }, { waitFor: 'never' }],
    });
    const asking = start(workspace, 'ask', 'goal');
    await Promise.all([workspace.waiting('w', 'never'), workspace.waiting('ea', 'never')]);
    const started = descendantsOf(asking.child.pid);
    asking.child.kill('SIGINT');
    assert.equal((await asking.done).code, 130);
    assert.deepEqual(
      started.filter(({ pid }) => isRunning(pid)),
      [],
    );
    await cadre(workspace, 'ask', 'next');
    assert.equal(workspace.prompts('ea').at(-1), 'next');
  });

  it('works on stored state with no host, and starts no agent there', async () => {
    const workspace = createWorkspace();
    workspace.script({ goal: [spawn('w', 'the task')] });
    await cadre(workspace, 'ask', 'goal');
    const seen = workspace.log().length;
    const listings = await Promise.all([1, 2, 3].map(() => call(workspace, 'list_agents')));
    assert.deepEqual(
      listings.map(({ agents }) => agents[0].health),
      ['parked', 'parked', 'parked'],
    );
    const { code, stderr } = await cadre(workspace, 'spawn', 'x', 'y');
    assert.equal(code, 2);
    assert.match(stderr, /cadre serve/);
    assert.equal((await cadre(workspace, 'kill', 'w')).code, 0);
    assert.equal(workspace.log().length, seen);
  });
});
