import assert from 'node:assert/strict';
import { proxiesIn, proxyVariables } from '../../../src/system/network';

const LOOPBACK = 'localhost,127.0.0.1,::1';

describe('the proxies that variables name', () => {
  it('are read as curl reads them: lower case first, with or without a scheme, and empty as unset', () => {
    const env = { http_proxy: ' proxy.test:8080 ', HTTP_PROXY: 'http://other.test', https_proxy: '', no_proxy: 'a b' };
    const proxy = 'http://proxy.test:8080';
    assert.deepEqual(proxiesIn(env), { http: proxy, https: proxy, noProxy: `a,b,${LOOPBACK}` });
    assert.deepEqual(proxiesIn({ HTTPS_PROXY: proxy }), { http: '', https: proxy, noProxy: LOOPBACK });
  });

  it('are refused by name, and without their password, if they are no address', () => {
    for (const value of ['ftp://pat:secret@proxy.test', 'http://pat:secret@proxy.test:port'])
      assert.throws(() => proxiesIn({ HTTPS_PROXY: value }), /^(?!.*secret)Error: HTTPS_PROXY is not a proxy's/);
  });

  it("give way to the editor's settings, in both spellings", () => {
    const env = { https_proxy: 'http://old.test', NO_PROXY: 'kept.test' };
    const under = (proxy: string, noProxy: string[]) => proxiesIn({ ...env, ...proxyVariables(proxy, noProxy, env) });
    assert.deepEqual(proxyVariables('', [], env), {});
    assert.deepEqual(under('http://new.test', []), {
      ...{ http: 'http://new.test', https: 'http://new.test' },
      noProxy: `kept.test,${LOOPBACK}`,
    });
    assert.deepEqual(under('', ['a.test']), { http: '', https: 'http://old.test', noProxy: `a.test,${LOOPBACK}` });
  });
});
