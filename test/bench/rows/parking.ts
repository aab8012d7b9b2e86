import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSandbox } from '../../agents/sandbox';
import { say, ScriptedModel } from '../../agents/scripted-model';
import { VENDORS } from '../../agents/vendor-tools';
import { endCommands, serve } from '../../support/cli';
import { host } from '../../support/host';
import { descendantsOf } from '../../support/processes';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';
import { medians, megabytes, proportionalMemory } from '../measure';

/** V8 gives memory back at a moment of its own choosing, once the process has been idle for some seconds. */
const SETTLE_MS = 40_000;
const NAMES = VENDORS.flatMap((vendor) => [1, 2, 3, 4, 5].map((n) => `${vendor}-${n}`));

/** The agents are started once, since that takes minutes. */
export async function measure(rounds: number) {
  const model = await ScriptedModel.start();
  const settings = (parkAfterSeconds: number) => ({
    agent: { default: 'scripted', parkAfterSeconds },
    limits: { maxWorking: 2 },
  });
  const workspace = createWorkspace(settings(0));
  const server = await serve({ ...workspace, env: { ...createSandbox(model.url).env, CADRE_HOME: workspace.home } });
  try {
    const cadre = await host(workspace);
    const memory = async () =>
      (await medians(rounds, { all: async () => ({ mb: proportionalMemory(server.child.pid) }) })).all.mb;
    const allAre = (health: string) =>
      until(`all to be ${health}`, () => NAMES.every((name) => cadre.agent(name)?.health === health), 600_000);

    for (const name of NAMES) {
      model.script(`You are ${name}.`, [say('Ready.')]);
      await cadre.call('spawn_agent', { name, task: `You are ${name}.`, backend: name.split('-')[0] });
    }
    await cadre.settle();
    await allAre('idle');
    const resident = await memory();
    workspace.configure(settings(1));
    await allAre('parked');
    await until('their processes to end', () => descendantsOf(server.child.pid).length === 1);
    await sleep(SETTLE_MS);
    const parked = await memory();
    assert.deepEqual(model.problems, []);
    await cadre.close();

    const saved = 100 * (1 - parked / resident);
    return [
      {
        workload: '20 real agents parked, with their controller; resident',
        cadre: megabytes(parked),
        baseline: megabytes(resident),
        result: `${saved.toFixed(1)}% less`,
        target: '≥ 90% less',
        met: saved >= 90,
      },
    ];
  } finally {
    await Promise.all([endCommands(), model.stop()]);
  }
}
