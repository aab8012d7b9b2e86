import assert from 'node:assert/strict';
import fc from 'fast-check';
import { version } from '../../package.json';
import { DEFAULT_REMOTE } from '../../src/config/remote';
import { applyLayer, DEFAULT_SETTINGS, sandboxSettingsOf } from '../../src/config/settings';
import { withoutPrivileges } from '../../src/config/untrusted';
import { parseTeam } from '../../src/config/team-file';
import { runnersAmong, whyNoTaker } from '../../src/remote/queues';
import { mapStrings } from '../../src/remote/secrets';
import { connectionFor } from '../../src/remote/server';
import { TurnLimits } from '../../src/runner/limits';
import { PendingMessages } from '../../src/runner/pending-messages';
import { withoutKeys } from '../../src/system/redact';

describe('settings for runners', () => {
  const remote = { ...DEFAULT_REMOTE, gitRemote: 'exchange.git' };

  it('use TLS for every address but loopback', async () => {
    const hasTls = async (address: string) =>
      Boolean((await connectionFor({ settings: { ...remote, address }, apiKey: undefined })).tls);
    for (const address of ['127.0.0.1:7233', 'LOCALHOST:7233', '[::1]:7233'])
      assert.equal(await hasTls(address), false, address);
    for (const address of ['10.0.0.1:7233', '127.0.0.1.example.com:7233', 'localhost.example.com'])
      assert.equal(await hasTls(address), true, address);
  });

  it('count for nothing in a folder that is not trusted', () => {
    const layer = {
      remote: { address: 'example.com:7233' },
      agent: { runOn: 'remote' },
      landing: { verifyOn: 'remote', parallel: 4 },
    } as const;
    const { layer: kept, ignored } = withoutPrivileges(DEFAULT_SETTINGS, layer);
    const { remote: left, agent, landing } = applyLayer(DEFAULT_SETTINGS, kept);
    assert.deepEqual([left.address, agent.runOn, landing.verifyOn, landing.parallel], ['', 'local', 'local', 1]);
    assert.deepEqual(ignored, ['remote', 'landing.verifyOn', 'landing.parallel', 'agent.runOn']);
  });

  it("hide the client's private key from sandboxes", () => {
    const settings = applyLayer(DEFAULT_SETTINGS, { remote: { keyFile: '~/certs/client.key' } });
    assert.deepEqual(sandboxSettingsOf(settings).denyRead, ['~/certs/client.key']);
  });
});

describe('a team with a remote task', () => {
  const team = 'agents: [{ name: a }]\ntasks: [{ id: t, description: Go., runOn: remote }]\n';

  it('works in worktrees, and so may say how it lands', () => {
    assert.equal(parseTeam(`${team}verify: npm test`).value.isolation, 'worktree');
  });

  it('is refused if it says that it has none', () => {
    const [{ message, line }] = parseTeam(`${team}isolation: none`).complaints;
    assert.deepEqual([message.startsWith('"runOn: remote" needs "isolation: worktree"'), line], [true, 3]);
  });
});

describe('the list of runners', () => {
  const info = (id: string, more = {}) => ({
    id,
    name: id,
    version,
    slots: 2,
    busy: 0,
    backends: ['codex'],
    state: 'ready',
    at: 1,
    ...more,
  });

  it('has the latest word of each that has not stopped, and passes over other pollers', () => {
    const told = [info('a', { busy: 2, at: 3 }), info('a'), info('b'), info('b', { state: 'stopped', at: 2 })];
    const listed = runnersAmong([...told.map((each) => JSON.stringify(each)), '4711@somewhere']);
    assert.deepEqual(listed, [told[0]]);
  });

  it('counts one that is busy as a taker, and one that is finishing as none', () => {
    assert.equal(whyNoTaker([info('a', { busy: 2 })], 'cadre', 'codex'), undefined);
    assert.match(whyNoTaker([info('a', { state: 'finishing' })], 'cadre'), /^No runner is connected/);
  });
});

describe("a runner's batches", () => {
  const value = 'a-secret-value-0123';
  const privateKey = `-----BEGIN PRIVATE KEY-----\n${`${'A1b2'.repeat(16)}\n`.repeat(3)}-----END PRIVATE KEY-----`;
  const pending = () => new PendingMessages((message) => mapStrings(message, (text) => withoutKeys(text, [value])));

  it('hide a key wherever the output is cut into pieces and batches', () => {
    const output = `KEY=${value} and ghp_${'a1'.repeat(15)}\n${privateKey}\npassword = read()`;
    const cuts = fc.array(fc.tuple(fc.nat(output.length), fc.boolean()));
    fc.assert(
      fc.property(cuts, (chosen) => {
        const [messages, sent] = [pending(), []];
        let from = 0;
        for (const [to, endsBatch] of [...chosen.sort(([a], [b]) => a - b), [output.length, false] as const]) {
          for (const stream of ['terminal', 'agent_message_chunk'] as const)
            messages.add({ kind: 'text', stream, text: output.slice(from, to) });
          if (endsBatch) sent.push(...messages.take());
          from = to;
        }
        sent.push(...messages.take({ isLast: true }));
        const texts = sent.filter(({ stream }) => stream === 'terminal').map(({ text }) => text);
        assert.equal(texts.join(''), 'KEY=[redacted] and [redacted]\n[redacted]\npassword = read()');
      }),
    );
  });

  it('keep thoughts, words and tool calls in their order', () => {
    const messages = pending();
    const [thought, word] = ['agent_thought_chunk', 'agent_message_chunk'] as const;
    messages.add({ kind: 'text', stream: word, text: 'One' });
    messages.add({ kind: 'text', stream: thought, text: 'Two' });
    messages.add({ kind: 'text', stream: word, text: 'Three' });
    messages.add({ kind: 'announce', line: 'Four' });
    assert.deepEqual(
      messages.take().map(({ text, line }) => text ?? line),
      ['One', 'Two', 'Three', 'Four'],
    );
  });
});

describe("a runner's limits on a turn", () => {
  const call = { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Run' } as const;
  const usage = (amount: number) =>
    ({ sessionUpdate: 'usage_update', used: 0, size: 1, cost: { amount, currency: 'USD' } }) as const;

  it('count only what this turn has added to the cost of its conversation', () => {
    const limits = new TurnLimits({ costUsd: 1, silentSeconds: 0 });
    limits.begin({ contextUsed: 0, costTotal: 5 }, () => false);
    const reached = [usage(6), call, usage(6.1), call].map((update) => (limits.onUpdate(update), limits.reached));
    limits.dispose();
    assert.deepEqual(reached, [undefined, undefined, undefined, 'budget']);
  });

  it('count all of it if the agent has begun to count anew', () => {
    const limits = new TurnLimits({ costUsd: 1, silentSeconds: 0 });
    limits.begin({ contextUsed: 0, costTotal: 5 }, () => false);
    const reached = [usage(0.5), call, usage(1.5), call].map((update) => (limits.onUpdate(update), limits.reached));
    limits.dispose();
    assert.deepEqual(reached, [undefined, undefined, undefined, 'budget']);
  });
});
