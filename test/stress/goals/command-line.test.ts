import assert from 'node:assert/strict';
import { cadre, endCommands } from '../../support/cli';
import { filesOn, plan } from '../../support/goals';
import { createRepository } from '../../support/repository';

describe('a goal on the command line', () => {
  afterEach(endCommands);

  it("says that undoing a landing leaves the user's own commit on the goal's branch", async () => {
    const repository = createRepository();
    plan(repository, 'Write a.', { w: [{ write: 'a', text: '' }] });
    const { goal } = JSON.parse((await cadre(repository, 'ask', 'Write a.', '--json')).stdout);
    repository.git('switch', '-q', goal.branch);
    repository.commit({ mine: '' }, 'Mine');
    repository.git('switch', '-q', 'main');
    assert.equal((await cadre(repository, 'land', goal.id)).code, 0);
    const mine = repository.git('log', '-1', '--format=%H', '--', 'mine').slice(0, 8);
    const { stdout } = await cadre(repository, 'land', '--undo');
    assert.match(
      stdout,
      new RegExp(`^Undid .*\\nWhat you committed to the goal's branch yourself stays: ${mine}\\.\\n$`),
    );
    assert.deepEqual(['a', 'mine'].map(repository.has), [false, true]);
  });

  it('fails when all its requests were refused, and goes on in the same conversation with "--continue"', async () => {
    const repository = createRepository({}, { permissions: { default: 'ask' } });
    plan(repository, 'Write a.', { w: [{ run: 'touch a' }] });
    repository.script({ 'Try again.': [{ call: 'send_input', args: { name: 'w', text: 'Job of w.' } }] });
    const refused = await cadre(repository, 'ask', 'Write a.', '--json');
    const { goal, denied, error } = JSON.parse(refused.stdout);
    assert.deepEqual([refused.code, goal.status, denied.map(({ title }) => title)], [1, 'failed', ['touch a']]);
    assert.match(error, /nobody to ask, and no change came of it/);

    const again = await cadre(repository, 'ask', '--permission', 'auto-approve', '--continue', 'Try again.');
    assert.equal(again.code, 0, again.stderr);
    assert.match(again.stderr, new RegExp(`Goal ${goal.id} is ready[^]*Unverified: no tests were run`));
    assert.deepEqual(
      repository.log('ea').flatMap(({ opened }) => opened ?? []),
      ['new', 'loaded'],
    );
  });

  it('gives a conflict that a landing meets to its author once', async () => {
    const repository = createRepository({ list: 'one\n' }, { landing: { verify: 'true' } });
    plan(repository, 'Add a line.', { w: [{ run: 'echo w >> list' }] });
    repository.script({ 'It conflicts with': [{ run: `sed -i '/^[<=>]\\{7\\}/d' list` }] });
    const { goal } = JSON.parse((await cadre(repository, 'ask', 'Add a line.', '--json')).stdout);
    repository.commit({ list: 'one\nuser\n' });
    assert.match((await cadre(repository, 'land', goal.id)).stdout, /had to be repaired/);
    assert.equal(repository.prompts('w').length, 2);
  });

  it('is stopped by "--timeout", and is resumed after a failed landing with no other Cadre running', async () => {
    const repository = createRepository({}, { landing: { verify: 'test ! -e a || test ! -e clash' } });
    plan(repository, 'Write a.', { w: [{ run: 'touch a' }] });
    repository.script({ 'Wait.': [{ waitFor: 'ever' }], 'Your change has not landed': [{ run: 'mv a mended' }] });
    const late = await cadre(repository, 'ask', 'Wait.', '--timeout', '0.2s', '--json');
    assert.deepEqual([late.code, JSON.parse(late.stdout).error], [1, 'It was stopped after 0.2 s (--timeout).']);
    assert.doesNotMatch(late.stderr, /another cadre command/);

    const { goal } = JSON.parse((await cadre(repository, 'ask', 'Write a.', '--json')).stdout);
    repository.commit({ clash: '' });
    assert.equal((await cadre(repository, 'land', 'w')).code, 1);
    const resumed = await cadre(repository, 'resume');
    assert.equal(resumed.code, 0, resumed.stderr);
    assert.deepEqual(filesOn(repository, goal.branch), ['README.md', 'clash', 'mended']);
  });
});
