import assert from 'node:assert/strict';
import { locateModel, overrideModel, parseModel } from '../../../src/builtin/models/connect';

const LOCAL = 'http://127.0.0.1:9/v1';

describe('the key of a model', () => {
  const keyOf = async (model: object, env = {}, stored = {}) => {
    const sources = { env, secret: async (name: string) => stored[name] };
    return (await locateModel({ provider: 'anthropic', id: 'm', ...model }, sources)).apiKey;
  };
  const env = { ANTHROPIC_API_KEY: 'default', MINE: 'named' };
  const stored = { 'apiKey:https://api.anthropic.com': 'stored' };

  it("is the named, the stored or the default one at the provider's own address", async () => {
    assert.equal(await keyOf({ apiKeyEnv: 'MINE' }, env, stored), 'named');
    assert.equal(await keyOf({}, env, stored), 'stored');
    assert.equal(await keyOf({}, env), 'default');
    await assert.rejects(keyOf({}), /no API key for https:\/\/api.anthropic.com. Set ANTHROPIC_API_KEY/);
  });

  it('goes elsewhere only if it was named or stored for there', async () => {
    assert.equal(await keyOf({ baseURL: LOCAL }, env, stored), undefined);
    assert.equal(await keyOf({ baseURL: LOCAL, apiKeyEnv: 'MINE' }, env, stored), 'named');
    assert.equal(await keyOf({ baseURL: LOCAL }, env, { ...stored, 'apiKey:http://127.0.0.1:9': 'local' }), 'local');
    assert.equal(await keyOf({}, { ...env, ANTHROPIC_BASE_URL: LOCAL }, stored), 'default');
  });

  it('stays with its address when a worker is given another model', () => {
    const configured = { provider: 'openai-compatible', id: 'a', baseURL: LOCAL, apiKeyEnv: 'MINE' };
    assert.deepEqual(overrideModel(configured, 'Qwen/b'), { ...configured, id: 'Qwen/b' });
    assert.deepEqual(overrideModel(configured, 'openai-compatible/b'), { ...configured, id: 'b' });
    assert.deepEqual(overrideModel(configured, 'google/b'), { provider: 'google', id: 'b' });
    assert.throws(() => parseModel(overrideModel(undefined, 'b')), /names no provider/);
  });
});
