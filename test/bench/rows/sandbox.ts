import assert from 'node:assert/strict';
import { endCommands, serve } from '../../support/cli';
import { host } from '../../support/host';
import { descendantsOf } from '../../support/processes';
import { confinedRepository } from '../../support/sandbox';
import { until } from '../../support/until';
import { medians, megabytes, proportionalMemory, time } from '../measure';

/** The same small agent, in a worktree that exists already, with and without the sandbox. */
export async function measure(rounds: number) {
  const repository = confinedRepository({}, { agent: { default: 'scripted', parkAfterSeconds: 0.1 } });
  const { pid } = (await serve(repository)).child;
  try {
    const cadre = await host(repository);
    const atRest = async () => {
      await cadre.settle();
      await until('the agents to be parked', () => descendantsOf(pid).length === 1);
    };
    let turns = 0;
    const wake = async (name: string) => {
      const signal = `turn-${++turns}`;
      repository.script({ [`Wait for ${signal}.`]: [{ waitFor: signal }, { say: 'Done.' }] });
      const [before, began] = [proportionalMemory(pid), performance.now()];
      await cadre.say(`Wait for ${signal}.`, name);
      await repository.waiting(name, signal);
      const figures = { start: performance.now() - began, memory: proportionalMemory(pid) - before };
      repository.signal(signal);
      await atRest();
      return figures;
    };
    for (const name of ['scripted', 'loose']) await cadre.call('spawn_agent', { name, backend: name, task: 'Begin.' });
    await atRest();
    assert.deepEqual(
      ['scripted', 'loose'].map((name) => cadre.agent(name).sandbox.isConfined),
      [true, false],
    );
    const { inside, outside } = await medians(3 * rounds, {
      inside: () => wake('scripted'),
      outside: () => wake('loose'),
    });
    await cadre.close();
    const added = inside.start - outside.start;
    return [
      {
        workload: 'A parked agent starts in the sandbox and takes a prompt; outside it',
        ...{ cadre: time(inside.start), baseline: time(outside.start), result: `${time(added)} more` },
        ...{ target: '< 0.5 s more', met: added < 500 },
      },
      {
        workload: 'The same, memory',
        ...{ cadre: megabytes(inside.memory), baseline: megabytes(outside.memory) },
        result: `${megabytes(inside.memory - outside.memory)} more`,
      },
    ];
  } finally {
    await endCommands();
  }
}
