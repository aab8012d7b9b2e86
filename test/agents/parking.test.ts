import assert from 'node:assert/strict';
import { MINUTE, TestClock } from '../support/clock';
import { closeHosts, host } from '../support/host';
import { allGone, descendantsOf, isRunning } from '../support/processes';
import { createWorkspace } from '../support/workspace';
import { createSandbox } from './sandbox';
import { say, ScriptedModel, shell } from './scripted-model';
import { VENDORS } from './vendor-tools';

/** An orphan in a session of its own, which no agent ends with the command that started it. */
const SERVER = `perl -MPOSIX -e 'pipe R, W; if (fork) { close W; <R>; exit } setsid; open F, ">pid"; print F $$; close F; exec "sleep", 600' >/dev/null 2>&1`;

describe('parking a real agent', function () {
  this.timeout(180_000);
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => Promise.all([closeHosts(), model.stop()]));

  for (const vendor of VENDORS) {
    it(`${vendor} is parked after a command, wakes with its history, and stays while a server runs`, async () => {
      const workspace = createWorkspace({
        agent: { default: vendor },
        permissions: { default: 'auto-approve' },
      });
      const env = { ...createSandbox(model.url).env, CADRE_HOME: workspace.home };
      const clock = new TestClock();
      const cadre = await host(workspace, { clock, environment: async () => env });
      const parked = (name: string) =>
        clock.advanceUntil(`${name} to be parked`, () => cadre.agent(name).health === 'parked', MINUTE);
      let pids: number[] = [];
      const script = model.script('Work out the number.', [
        shell('echo number $((6 * 7))'),
        () => {
          const guard = descendantsOf(process.pid).find(({ command }) => command.includes('guard.js'));
          pids = descendantsOf(guard.pid).map(({ pid }) => pid);
          return say('I have it.');
        },
        shell(SERVER),
        say('It runs.'),
      ]);

      await cadre.ask('Work out the number.');
      await parked('ea');
      assert.ok(pids.length > 0);
      await allGone(pids);

      await cadre.ask('Start the server.');
      assert.match(script.seen[2].conversation, /number 42.*I have it\..*Start the server\./s);
      const server = Number(workspace.read('pid'));
      // A worker that falls idle later and is parked shows that the EA's time has come and gone.
      await cadre.call('spawn_agent', { name: 'later', task: 'Tick.', backend: 'scripted' });
      await cadre.settle();
      await cadre.ask('Tock.', 'later');
      await parked('later');
      assert.equal(cadre.agent('ea').health, 'idle');
      assert.ok(isRunning(server));
      assert.deepEqual(model.problems, []);
    });
  }
});
