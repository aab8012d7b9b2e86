import assert from 'node:assert/strict';
import { newSealingKey, SecretStore } from '../../../src/store/secrets';
import { scratchDir } from '../../support/scratch';

describe('a stored sign-in', () => {
  it("of the command line replaces a window's older one", async () => {
    const [home, key] = [scratchDir(), newSealingKey()];
    const window = new SecretStore(home, { secret: async () => key });
    await window.set('server', 'old');
    await new SecretStore(home).set('server', 'new');
    assert.equal(await window.get('server'), 'new');
  });
});
