import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { AgentComposer } from '../../../src/builtin/composer';
import { Deferred } from '../../../src/system/deferred';
import { plugin, scripted } from './script';

describe('the end of an agent with plugins', () => {
  afterEach(() => mock.timers.reset());

  it('names a plugin that never ends, and ends the others', async () => {
    const ended: string[] = [];
    const warnings: string[] = [];
    const plugins = [
      plugin('sound', { dispose: () => void ended.push('sound') }),
      plugin('stuck', { dispose: () => new Deferred().promise }),
    ];
    mock.timers.enable({ apis: ['setTimeout'] });
    const disposing = new AgentComposer({ plugins, warn: (message) => warnings.push(message) }).dispose();
    for (let seconds = 0; seconds < 60; seconds += 0.5) mock.timers.tick(500);
    await disposing;
    assert.deepEqual(ended, ['sound']);
    assert.match(warnings.join(), /"stuck" has not ended/);
  });

  it('leaves no plugin running that was still to start', async () => {
    const running = new Set<string>();
    const slow = new Deferred();
    const tracked = (name: string, wait?: Promise<void>) =>
      plugin(name, {
        initialize: async () => void running.add(await Promise.resolve(wait).then(() => name)),
        dispose: () => void running.delete(name),
      });
    const composer = new AgentComposer({ plugins: [tracked('slow', slow.promise), tracked('next')] });
    const starting = composer.initialize(scripted([]).agent);
    await composer.dispose();
    slow.resolve();
    await starting;
    assert.deepEqual([...running], []);
  });
});
