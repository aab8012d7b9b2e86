import assert from 'node:assert/strict';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { task } from '../../support/teams';
import { until } from '../../support/until';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];

describe('six changes that each append a line to one file', () => {
  afterEach(closeHosts);
  const append = (name: string) => [
    { run: `grep -qx ${name} list.txt || echo ${name} >> list.txt` },
    { waitFor: 'all' },
    { say: `Added ${name}.` },
  ];

  async function start() {
    const repository = createRepository(
      { 'list.txt': '' },
      { landing: { land: 'auto', verify: 'true', maxRetries: 0 } },
    );
    repository.script({ 'It conflicts with': [{ run: "sed -i '/^[<=>]/d' list.txt" }] });
    return { repository, cadre: await hostRepository(repository) };
  }

  async function allLandWithOneRepairEach(repository, settled: () => Promise<unknown>) {
    await until('all six to write', () => repository.log().filter(({ waitsFor }) => waitsFor).length === 6);
    repository.signal('all');
    await settled();
    assert.deepEqual(repository.read('list.txt').trim().split('\n').toSorted(), NAMES);
    assert.equal(repository.log().filter(({ prompt }) => prompt?.includes('It conflicts with')).length, 5);
  }

  it('all land when they are workers, with no retry to spend', async () => {
    const { repository, cadre } = await start();
    for (const name of NAMES) await cadre.hire(name, append(name));
    await allLandWithOneRepairEach(repository, cadre.settle);
    for (const name of NAMES) assert.ok(repository.prompts('ea').join().includes(`Added ${name}.`), name);
  });

  it('all land when they are tasks, with no retry to spend', async () => {
    const { repository, cadre } = await start();
    repository.script(Object.fromEntries(NAMES.map((name) => [`do ${name}`, append(name)])));
    const agents = NAMES.map((name) => ({ name, backend: 'scripted' }));
    const run = await cadre.run({
      isolation: 'worktree',
      maxConcurrency: 6,
      agents,
      tasks: NAMES.map((name) => task(name, name)),
    });
    await allLandWithOneRepairEach(repository, run.ended);
    for (const { id, output } of (await run.ended()).tasks) assert.equal(output, `Added ${id}.`);
  });

  it('end at once when the budget leaves nothing for their repairs', async () => {
    const { repository, cadre } = await start();
    const names = NAMES.slice(0, 3);
    repository.script(Object.fromEntries(names.map((name) => [`do ${name}`, [...append(name), { tokens: [99, 0] }]])));
    const agents = names.map((name) => ({ name, backend: 'scripted' }));
    const tasks = names.map((name) => task(name, name));
    const run = await cadre.run({ isolation: 'worktree', maxTokenBudget: 100, agents, tasks });
    await until('all to write', () => repository.log().filter(({ waitsFor }) => waitsFor).length === 3);
    repository.signal('all');
    assert.deepEqual((await run.ended()).tasks.map(({ status }) => status).toSorted(), [
      'completed',
      'failed',
      'failed',
    ]);
  });
});
