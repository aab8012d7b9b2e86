import assert from 'node:assert/strict';
import { closeHosts, host } from '../support/host';
import { createWorkspace } from '../support/workspace';

describe('the permission inbox', () => {
  afterEach(closeHosts);

  it('gives each of seven agents its own answer, when they are answered in reverse', async () => {
    const workspace = createWorkspace();
    const names = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
    workspace.script(Object.fromEntries(names.map((name) => [`job ${name}`, [{ run: `touch ${name}.txt` }]])));
    const cadre = await host(workspace);
    for (const name of names) await cadre.call('spawn_agent', { name, task: `job ${name}` });
    for (const name of names) await cadre.becomes(name, 'waiting');
    for (const name of names.toReversed()) {
      await cadre.call('answer_request', {
        id: (await cadre.request(name)).id,
        answer: 'aceg'.includes(name) ? 'once' : 'deny',
      });
    }
    await cadre.settle();
    assert.deepEqual(
      names.filter((name) => workspace.has(`${name}.txt`)),
      ['a', 'c', 'e', 'g'],
    );
  });
});
