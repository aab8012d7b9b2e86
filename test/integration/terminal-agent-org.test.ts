import assert from 'node:assert/strict';
import { closeHosts, host } from '../support/host';
import { allGone } from '../support/processes';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

const repl = { kind: 'terminal', command: process.execPath };

describe('a terminal agent in the organisation', function () {
  this.timeout(90_000);
  afterEach(closeHosts);

  async function start() {
    const workspace = createWorkspace({ backends: { repl }, health: { idleWarning: 1 } });
    const cadre = await host(workspace);
    const shows = (name: string, text: RegExp) =>
      until(`the screen of ${name} to show ${text}`, async () =>
        text.exec((await cadre.call('get_agent', { name })).output_tail),
      );
    return { cadre, shows };
  }

  it('takes its task and later mail, shows its screen, and is ended by a kill', async () => {
    const { cadre, shows } = await start();
    await cadre.call('spawn_agent', { name: 'calc', task: 'const n = 6 * 7; n', backend: 'repl' });
    await shows('calc', /^42$/m);
    await cadre.becomes('calc', 'idle');
    await cadre.say('`pid ${process.pid} has ${n}`', 'calc');
    const [, pid] = await shows('calc', /pid (\d+) has 42/);
    await cadre.call('kill_agent', { name: 'calc' });
    await allGone([Number(pid)]);
  });

  it('is started from a shell line, and is in error when that fails', async () => {
    const { cadre, shows } = await start();
    await cadre.call('spawn_agent', { name: 'sh', task: 'echo $((6 * 7))', command: "PS1='ready> ' bash --norc" });
    await shows('sh', /^42$/m);
    await cadre.say('exit 3', 'sh');
    assert.match(JSON.stringify(await cadre.becomes('sh', 'error')), /exited with code 3/);
  });
});
