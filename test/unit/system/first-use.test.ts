import assert from 'node:assert/strict';
import { onFirstUse } from '../../../src/system/first-use';

describe('an object that is made on first use', () => {
  it('is not made by being awaited, and then only once', async () => {
    let made = 0;
    const object = await Promise.resolve(onFirstUse(() => ({ count: ++made })));
    assert.equal(made, 0);
    assert.deepEqual([object.count, object.count, made], [1, 1, 1]);
  });

  it('can be copied, searched and frozen like any other', () => {
    const make = () => onFirstUse(() => ({ name: 'cadre' }));
    assert.deepEqual({ ...make() }, { name: 'cadre' });
    assert.ok('name' in make());
    assert.equal(Object.freeze(make()).name, 'cadre');
  });
});
