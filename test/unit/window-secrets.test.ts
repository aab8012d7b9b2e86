import assert from 'node:assert/strict';
import { Deferred } from '../../src/system/deferred';
import { WindowSecrets } from '../../src/vscode/builtin/secrets';

describe("a window's secrets", () => {
  it('outlast its connection, take those of the next window, and come from the window again once it answers', async () => {
    let answer = Promise.resolve('first');
    const secrets = new WindowSecrets({ get: () => answer }, { first: 0, later: 0 });
    assert.equal(await secrets.get('key'), 'first');

    const late = new Deferred<string>();
    answer = late.promise;
    assert.equal(await secrets.get('key'), 'first');
    secrets.learn({ key: 'second' });
    assert.deepEqual([await secrets.get('key'), await secrets.get('other')], ['second', undefined]);

    late.resolve('third');
    await new Promise(setImmediate);
    assert.equal(await secrets.get('key'), 'third');
  });
});
