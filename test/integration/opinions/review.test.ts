import assert from 'node:assert/strict';
import { goalText } from '../../../src/cli/goal-text';
import { filesOn, plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { approval, command, configure, createReferee, NO_BAD, objection } from '../../support/opinions';
import { createRepository, teamOf } from '../../support/repository';

describe('a reviewer', () => {
  afterEach(closeHosts);

  it('sends a change back, reads the answer in a new conversation, and approves the repair with a remark', async () => {
    const [repository, critic] = [createRepository(), createReferee()];
    configure(repository, { backends: { critic: critic.backend }, landing: { reviewer: 'critic', verify: NO_BAD } });
    plan(repository, 'Greet them.', { a: [{ run: 'echo helo > greeting' }, { say: 'I wrote it.' }] });
    repository.script({ 'asks for changes': [{ run: 'echo hello > greeting' }, { say: 'Now it has two.' }] });
    critic.script({
      '+helo': [
        { run: 'cat greeting; echo mine > greeting; touch stray' },
        { call: 'send_input', args: { name: 'a', text: 'Psst.' } },
        { tokens: [700, 7] },
        objection('A typo.', [{ path: 'b/greeting', line: 1, text: 'It lacks an l.' }]),
      ],
      '+hello': [approval({ comments: [{ path: 'greeting', line: 1, text: 'A capital would be nicer.' }] })],
    });
    const cadre = await hostRepository(repository);
    const goal = await pursue(cadre, 'Greet them.');

    assert.deepEqual([goal.status, goal.verified, goal.spend.inputTokens], ['ready', true, 700]);
    assert.deepEqual(filesOn(repository, goal.branch), ['README.md', 'greeting']);
    assert.equal(repository.git('show', `${goal.branch}:greeting`), 'hello');
    const [first, second] = critic.prompts('reviewer');
    assert.match(first, /Greet them\.[^]*Job of a\.[^]*I wrote it\.[^]*test ! -e bad[^]*all is well[^]*\+helo/);
    assert.match(second, /A typo\.\n- greeting:1: It lacks an l\.[^]*answered:\s+```\nNow it has two\./);
    assert.deepEqual(
      critic.log().flatMap(({ opened }) => opened ?? []),
      ['new', 'new'],
    );
    const [ran, mailed] = critic.tools('reviewer');
    assert.match(ran.result.output, /helo/);
    assert.match(mailed.error, /send_input/);
    assert.match(repository.prompts('a')[1], /A typo\.\n- greeting:1: It lacks an l\./);
    assert.match(repository.prompts('ea').at(-1), /Its reviewer, critic, has approved it/);
    assert.match(goalText(goal), /Review:\n.*\(round 2\).*approved it\.\n +Fine\.\n +- greeting:1: A capital/);
    const { remarks } = await cadre.call('get_change', { change: 'a' });
    assert.deepEqual([remarks[0].path, remarks[0].startLine], ['greeting', 1]);
    // Its approval is not the user's, and nothing of its worktrees is left.
    assert.deepEqual(repository.history(), ['First']);
    assert.deepEqual([repository.branches().length, repository.worktrees().length], [2, 1]);
  });

  it('of a team lands what it approves, and leaves to the user what it disputes or gives no verdict on', async () => {
    const repository = createRepository();
    const team = teamOf({ good: 'touch good', ugly: 'touch ugly; echo It suits me.', odd: 'touch odd' });
    const review = 'case "$(cat)" in *a/ugly*) echo It is ugly.; exit 1;; *a/odd*) kill -9 $$;; esac';
    const agents = [...team.agents, { name: 'critic', backend: command(review) }];
    const cadre = await hostRepository(repository);
    const { tasks } = await (await cadre.run({ ...team, agents, reviewer: 'critic' })).ended();

    assert.deepEqual(filesOn(repository, 'main'), ['README.md', 'good']);
    assert.match(tasks[1].error, /critic, asks for changes\.\nIt is ugly\.\nIts author says:\nIt suits me\./);
    assert.match(tasks[2].error, /critic, gave no verdict\. "sh" was ended by SIGKILL/);
    assert.match((await cadre.changeOf('odd')).held, /has not approved/);
    assert.equal((await cadre.call('land_change', { change: 'ugly' })).landed, true);
  });
});
