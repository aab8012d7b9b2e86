import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts, host } from '../support/host';
import { allGone } from '../support/processes';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('what an agent leaves behind its turn', () => {
  afterEach(closeHosts);

  for (const stop of ['stop_agent', 'stop_all'] as const) {
    it(`ends at ${stop}, though it ignores SIGTERM in a group of its own`, async () => {
      const workspace = createWorkspace();
      workspace.script({ act: [{ background: "trap '' TERM; touch trapped; sleep 600" }, { waitFor: 'never' }] });
      const cadre = await host(workspace);
      await cadre.say('act');
      await workspace.waiting('ea', 'never');
      await until('the trap', () => workspace.has('trapped'));
      await cadre.call(stop, { name: 'ea' });
      await allGone(workspace.log('ea').flatMap(({ pid, background }) => (background ? [pid, background] : [])));

      assert.equal((await cadre.ask('go on')).output, 'Noted.');
      assert.deepEqual(
        workspace.log('ea').flatMap(({ opened }) => opened ?? []),
        ['new', 'loaded'],
      );
    });
  }

  it('voids the verification if it edits the work, so that the edit does not land unchecked', async () => {
    const workspace = createWorkspace({
      permissions: { default: 'auto-approve' },
      landing: { isolation: 'worktree', verify: '! grep -q bad a.txt' },
    });
    workspace.commit();
    workspace.script({ act: [{ write: 'a.txt', text: 'good' }] });
    const cadre = await host(workspace);
    await cadre.call('spawn_agent', { name: 'w', task: 'act' });
    await cadre.settle();
    const [change] = (await cadre.call('list_changes', {})).changes;
    assert.deepEqual([change.status, change.verified], ['pending', true]);

    fs.writeFileSync(path.join(workspace.log('w')[0].cwd, 'a.txt'), 'bad');
    assert.equal((await cadre.call('land_change', { change: 'w' })).landed, false);
    assert.equal(workspace.has('a.txt'), false);
  });
});
