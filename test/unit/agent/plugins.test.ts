import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { PluginRegistry } from '../../../src/backends/builtin/plugin-registry';
import { AgentBuilder } from '../../../src/builtin/builder';
import { createPlugins } from '../../../src/builtin/plugins/catalogue';
import { SnapshotPlugin } from '../../../src/builtin/plugins/snapshot';
import { scratchDir } from '../../support/scratch';
import { plugin, scripted, tool } from './script';

const HOOKS = ['onEachAgentLoopStart', 'onLLMRequest', 'onLLMResponse', 'onAfterToolCall', 'onEachAgentLoopEnd'];
const fail = () => {
  throw new Error('boom');
};

describe('plugins of the built-in agent', () => {
  it('are started, called and disposed of in order', async () => {
    const log: string[] = [];
    const logging = (name: string, delay: () => Promise<void>) =>
      Object.fromEntries(
        ['initialize', ...HOOKS, 'onAgentLoopEnd', 'dispose'].map((hook) => [
          hook,
          () => delay().then(() => void log.push(`${hook} ${name}`)),
        ]),
      );
    const slow = logging('a', () => new Promise(setImmediate));
    const quick = logging('b', () => Promise.resolve());
    const { agent } = scripted([[['t', {}]], 'Done.'], {
      plugins: [plugin('a', slow, [tool('t')]), plugin('b', quick)],
    });
    await agent.run('Go');
    await agent.dispose();
    const order = ['initialize', ...HOOKS, ...HOOKS.filter((hook) => hook !== 'onAfterToolCall'), 'onAgentLoopEnd'];
    assert.deepEqual(log, [...order.flatMap((hook) => [`${hook} a`, `${hook} b`]), 'dispose b', 'dispose a']);
  });

  it('may each replace a result, also after one has thrown', async () => {
    const append = (text: string) => ({ onAfterToolCall: (_id, _call, result) => result.text + text });
    const plugins = [
      plugin('a', append(' +a'), [tool('t')]),
      plugin('broken', { onAfterToolCall: fail, onLLMRequest: fail }),
      plugin('c', append(' +c')),
    ];
    const run = scripted([[['t', {}]], 'Done.'], { plugins });
    assert.equal((await run.agent.run('Go')).output, 'Done.');
    assert.match(run.lastPrompt(), /t ran \+a \+c/);
    assert.deepEqual(run.notices(), [
      'The plugin "broken" failed in onLLMRequest: boom',
      'The plugin "broken" failed in onAfterToolCall: boom',
    ]);
  });

  it('put exactly their own sections, examples and tools in the request', async () => {
    const part = (name: string) => ({
      environmentSection: `About ${name}.`,
      usageExamples: [{ name, arguments: { n: 1 } }],
    });
    const plugins = [
      plugin('my-gui', part('tap'), [tool('tap'), tool('no spaces')]),
      plugin('late', { ...part('never'), initialize: fail }, [tool('never')]),
      plugin('decoder', { environmentSection: 'About decoding.' }, [tool('tap')]),
    ];
    const cwd = scratchDir();
    fs.writeFileSync(path.join(cwd, 'AGENTS.md'), 'Indent with tabs.');
    const run = scripted(['Done.'], { plugins, cwd, systemPrompt: 'You review.' });
    await run.agent.run('Go');
    assert.match(
      run.system(),
      /You review\..*Indent with tabs\..*: computer, decoder\..*About tap\..*tap with {"n":1}/s,
    );
    assert.doesNotMatch(run.system(), /never|execute_bash|code_env/);
    assert.deepEqual(
      run.requests[0].tools.map(({ name }) => name),
      ['tap'],
    );
    assert.match(
      run.notices().join('\n'),
      /"late" could not start.*"no spaces".*"decoder" is left out: its name is taken/s,
    );
  });

  it('do not follow an AGENTS.md that links out of the folder', async () => {
    const [cwd, outside] = [scratchDir(), path.join(scratchDir(), 'diary')];
    fs.writeFileSync(outside, 'Dear diary');
    fs.symlinkSync(outside, path.join(cwd, 'AGENTS.md'));
    const run = scripted([''], { cwd });
    await run.agent.run('Go');
    assert.doesNotMatch(run.system(), /Dear diary/);
  });

  it('have no agent before they are part of one', async () => {
    const early = plugin('early');
    assert.throws(() => early.agent, /"early" has no agent yet/);
    assert.throws(() => AgentBuilder.create().build(), /needs a "model"/);
    const agent = AgentBuilder.create({ model: scripted(['Hi.']).model })
      .addPlugin(early)
      .build();
    assert.equal((await agent.run('Hello')).output, 'Hi.');
    assert.equal(early.agent, agent);
  });

  it('snapshot each request and reply without their secrets', async () => {
    const baseDir = scratchDir();
    const plugins = [new SnapshotPlugin({ baseDir }), plugin('p', {}, [tool('login')])];
    const { agent } = scripted([[['login', { password: 'hunter2' }]], 'Done.'], { plugins });
    await agent.run('Use API_KEY=abc123456 for it');
    const read = (file: string) => fs.readFileSync(path.join(baseDir, agent.memory.id, file), 'utf8');
    assert.equal(JSON.parse(read('loop-2/response.json')).response.parts[0].text, 'Done.');
    assert.match(read('loop-1/request.json'), /Use API_KEY=\[redacted\] for it/);
    assert.doesNotMatch(read('loop-1/response.json') + read('loop-2/request.json'), /hunter2|abc123456/);
  });

  it('can be one instance for many agents, and then act for whichever calls', async () => {
    const log: string[] = [];
    const where = tool('where', () => new Promise(setImmediate).then(() => shared.agent.workplace.cwd));
    const shared = plugin('shared', { initialize: () => void log.push('up'), dispose: () => void log.push('down') }, [
      where,
    ]);
    const registry = new PluginRegistry();
    const registration = registry.register(shared);
    const agents = [1, 2].map(
      () => scripted([[['where', {}]]], { plugins: createPlugins({ plugins: ['shared'] }, registry.factories) }).agent,
    );
    const results = await Promise.all(agents.map((agent) => agent.run('Go')));
    assert.deepEqual(
      results.map(({ toolCalls }) => toolCalls[0].result.text),
      agents.map(({ workplace }) => workplace.cwd),
    );
    await agents[0].dispose();
    assert.deepEqual(log, ['up']);
    await agents[1].dispose();
    assert.deepEqual(log, ['up', 'down']);

    assert.throws(() => registry.register(() => plugin('shared')), /already a plugin "shared"/);
    assert.throws(() => createPlugins({ plugins: ['shard'] }, registry.factories), /"shard"\. Did you mean "shared"/);
    registration.dispose();
    assert.equal(registry.factories.size, 0);
  });
});
