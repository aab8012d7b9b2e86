import assert from 'node:assert/strict';
import { goalText } from '../../../src/cli/goal-text';
import { plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { command, configure, judgeFor, NO_BAD, RIVALS } from '../../support/opinions';
import { createRepository } from '../../support/repository';

describe('the best of several attempts', () => {
  afterEach(closeHosts);

  it("is the smallest that passes, reports once, and gives way to the user's pick", async () => {
    const repository = createRepository();
    configure(repository, { backends: RIVALS, landing: { verify: NO_BAD, maxRetries: 0 } });
    plan(repository, 'Answer it.', { w: [] });
    const cadre = await hostRepository(repository);
    const goal = await pursue(cadre, 'Answer it.', { best_of: ['wordy', 'wrong', 'brief'] });

    const [wordy, , brief] = goal.changes;
    assert.deepEqual(
      [goal.status, goal.success, goal.commits.map(({ change }) => change)],
      ['ready', true, [brief.id]],
    );
    assert.match(goalText(goal), /wordy +It passed, with 3 [^]*wrong +It fails[^]*\* +w-3-\w+ +brief[^]*smallest diff/);
    assert.deepEqual(
      repository
        .prompts('ea')
        .join()
        .match(/\[Report from .*\]/g),
      ['[Report from w-3]'],
    );
    await assert.rejects(cadre.call('land_change', { change: wordy.id }), /cadre pick/);

    await cadre.call('pick_attempt', { change: wordy.id });
    await cadre.call('await_goal', { goal: goal.id });
    assert.equal((await cadre.call('land_goal', { goal: goal.id })).landed, true);
    assert.deepEqual([repository.read('answer'), repository.history().length], ['1\n2\n3\n', 2]);
    assert.equal(repository.git('show', `${brief.branch}:answer`), '1');
    await assert.rejects(cadre.call('pick_attempt', { change: brief.id }), /has landed/);
  });

  it("of a team's task is its judge's choice, and is what the next task builds on", async () => {
    const repository = createRepository();
    const backends = { ...RIVALS, judge: judgeFor('3'), next: command('cp answer copy') };
    const cadre = await hostRepository(repository);
    const run = await cadre.run({
      ...{ isolation: 'worktree', land: 'auto', verify: NO_BAD },
      agents: Object.entries(backends).map(([name, backend]) => ({ name, backend })),
      tasks: [
        { id: 'answer', description: 'Answer it.', bestOf: Object.keys(RIVALS).reverse(), judge: 'judge' },
        { id: 'copy', description: 'Copy it.', assignee: 'next', dependsOn: ['answer'] },
      ],
    });
    const { success, tasks, error } = await run.ended();
    assert.deepEqual([success, tasks[0].assignee, tasks[0].landing], [true, 'wordy', 'landed'], error);
    assert.deepEqual([repository.read('copy'), repository.history().length], ['1\n2\n3\n', 3]);
    assert.deepEqual((await cadre.call('list_changes', {})).changes, []);
    assert.match(
      (await cadre.changeOf('wordy')).choice.reasons,
      /The judge, judge, chose [AB]: It is the most thorough/,
    );
  });
});
