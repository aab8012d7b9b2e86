import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, endCommands } from '../../support/cli';
import { filesOn, plan } from '../../support/goals';
import { createRepository } from '../../support/repository';

describe('a goal on the command line', () => {
  afterEach(endCommands);

  it('tells workers what they are part of, fails with its change, is mended by "send", and is listed, shown and landed', async () => {
    const repository = createRepository({}, { landing: { verify: 'test ! -e bad', maxRetries: 0 } });
    repository.commit({ more: 'x\n' }, 'feat(core): add more');
    repository.commit({ more: 'y\n' }, 'fix: correct it');
    const cost = { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 0.25, currency: 'USD' } };
    plan(repository, 'Write both.', { a: [{ run: 'echo a > a' }, { update: cost }], b: [{ run: 'touch b bad' }] });
    repository.script({ 'Remove it.': [{ run: 'rm bad' }], 'Report from': [{ say: 'All is well.' }] });
    const file = path.join(repository.stage, 'goal.md');
    fs.writeFileSync(file, Buffer.from('\uFEFFWrite both.\r\n\r\nKeep them short.\r\n', 'utf16le'));

    const asked = await cadre(repository, 'ask', '--file', file, '--json');
    const { success, output, goal, changes, denied, costUsd } = JSON.parse(asked.stdout);
    assert.deepEqual([asked.code, success, output, denied, costUsd], [1, false, 'All is well.', [], 0.25]);
    assert.deepEqual([goal.status, goal.title, goal.verified], ['failed', 'Write both.', true]);
    assert.deepEqual(
      changes.map(({ status }) => status),
      ['pending', 'failed'],
    );
    assert.match(asked.stderr, new RegExp(`Needs you:\n {2}b-\\w+ has failed[^]*cadre resume ${goal.id} `));
    const told = repository.log('b')[0].systemPrompt;
    for (const fact of [
      /Write both\.\n\nKeep them short/,
      /- a: Job of a\./,
      /test ! -e bad/,
      /goal's branch/,
      /Conventional[^]*fix: correct it/,
    ])
      assert.match(told, fact);

    const sent = await cadre(repository, 'send', 'b', 'Remove it.');
    assert.equal(sent.code, 0, sent.stderr);
    assert.match(
      sent.stderr,
      new RegExp(`is ready[^]*Verified: \`test ! -e bad\` passed[^]*cadre land ${goal.id} +to land it\n$`),
    );
    assert.match(
      (await cadre(repository, 'status')).stdout,
      new RegExp(`\n${goal.id} +ready +${goal.branch} .*\\$0\\.25 of \\$25 \\(partial\\) +Write both\\.\n$`),
    );
    const { stdout: input } = await cadre(repository, 'diff', goal.id);
    assert.equal(
      execFileSync('git', ['apply', '--numstat'], { input, cwd: repository.folder, encoding: 'utf8' }),
      '1\t0\ta\n0\t0\tb\n',
    );

    assert.equal((await cadre(repository, 'land', goal.id)).code, 0);
    assert.deepEqual(repository.history().slice(0, 2), ['chore: job of b', 'chore: job of a']);
    assert.deepEqual([repository.branches(), repository.worktrees()], [[], []]);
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

    const { goal } = JSON.parse((await cadre(repository, 'ask', 'Write a.', '--json')).stdout);
    repository.commit({ clash: '' });
    assert.equal((await cadre(repository, 'land', 'w')).code, 1);
    const resumed = await cadre(repository, 'resume');
    assert.equal(resumed.code, 0, resumed.stderr);
    assert.deepEqual(filesOn(repository, goal.branch), ['README.md', 'clash', 'mended']);
  });
});
