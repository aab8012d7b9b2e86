import assert from 'node:assert/strict';
import { isListed, reachOf, reachOfHost, webUrl } from '../../../src/builtin/plugins/web/addresses';
import { judge, type Policy } from '../../../src/permissions/verdict';

// Pure functions: nothing here is looked up or connected to.
describe('addresses', () => {
  const REACHES = {
    loopback: ['127.0.0.1', '127.255.0.9', '0.0.0.0', '::1', '::', '::ffff:127.0.0.1'],
    'link-local': ['169.254.0.1', '169.254.255.255', 'fe80::1%eth0', '::ffff:a9fe:1', '64:ff9b::a9fe:1'],
    private: [
      '10.0.0.1',
      '172.16.0.1',
      '172.31.255.255',
      '192.168.1.1',
      '100.64.0.1',
      'fd00::1',
      '224.0.0.1',
      '255.255.255.255',
    ],
    public: [
      '172.15.255.255',
      '172.32.0.1',
      '169.253.0.1',
      '203.0.113.7',
      '2001:db8::1',
      '::ffff:203.0.113.7',
      '64:ff9b::cb00:7107',
    ],
  };
  for (const [reach, addresses] of Object.entries(REACHES)) {
    it(`knows ${reach} ones in every notation`, () => {
      assert.deepEqual(
        addresses.filter((address) => reachOf(address) !== reach),
        [],
      );
    });
  }

  it('knows the names that cannot be public', () => {
    const names = ['app.localhost', 'localhost.', '[::1]', 'wiki', 'wiki.internal', 'printer.local', 'docs.example'];
    assert.deepEqual(names.map(reachOfHost), [
      'loopback',
      'loopback',
      'loopback',
      'private',
      'private',
      'private',
      'public',
    ]);
  });

  it('adds the scheme that a model has left out, and takes no other than http and https', () => {
    assert.deepEqual(
      ['localhost:3000/a', ' docs.example/a ', 'http://docs.example'].map((text) => webUrl(text).href),
      ['http://localhost:3000/a', 'https://docs.example/a', 'http://docs.example/'],
    );
    for (const text of ['file:///a', 'javascript:void 0', 'chrome://settings', '/a/b.pdf', '']) {
      assert.throws(() => webUrl(text), /not an http or https address/);
    }
  });

  it('lists a host with any port, or with one', () => {
    const listed = (url: string) => isListed(new URL(url), ['Wiki', 'localhost:3000', 'app:443']);
    assert.deepEqual(
      ['http://wiki:81', 'http://localhost:3000', 'https://app', 'http://localhost:3001', 'http://app'].map(listed),
      [true, true, true, false, false],
    );
  });
});

describe('an action that needs consent', () => {
  const action = { kind: 'tool', name: 'wiki', needsConsent: 'It is private.' } as const;
  const grants = [{ kind: 'tool', name: 'wiki' }];
  const verdict = (policy: Partial<Policy>) =>
    judge({ default: 'ask', allow: [], deny: [], grants: [], ...policy }, action, {
      folder: '/a',
      workdir: '/a',
      resolve: (file) => file,
    });

  it('is asked under auto-approve too, until a person says always, and never runs under reject', () => {
    assert.deepEqual(verdict({ default: 'auto-approve' }), {
      kind: 'ask',
      reason: 'It is private.',
      grants,
      allowRules: [],
    });
    assert.equal(verdict({ grants }).kind, 'allow');
    assert.equal(verdict({ default: 'reject', grants }).kind, 'deny');
  });
});
