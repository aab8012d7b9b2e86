import assert from 'node:assert/strict';
import { endCommands, serve, start } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('who holds a folder', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('is exactly one of many that start at once over a stale claim', async () => {
    const workspace = createWorkspace();
    const dead = await serve(workspace);
    dead.child.kill('SIGKILL');
    await dead.done;
    const rivals = Array.from({ length: 5 }, () => start(workspace, 'serve'));
    await until('all to decide', () => rivals.every(({ output }) => /Serving|already holds/.test(output.stderr)));
    assert.equal(rivals.filter(({ output }) => output.stderr.includes('Serving')).length, 1);
  });

  it('starts no agent twice and repeats no message over 20 attachments', async () => {
    const workspace = createWorkspace();
    await serve(workspace);
    const texts = Array.from({ length: 20 }, (_, round) => `message ${round}`);
    for (const text of texts) {
      const window = await host(workspace);
      await window.ask(text);
      await window.close();
    }
    assert.deepEqual(workspace.prompts('ea'), texts);
    assert.equal(new Set(workspace.log().map(({ pid }) => pid)).size, 1);
  });
});
