import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, endCommands } from '../../support/cli';
import { plan } from '../../support/goals';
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
      new RegExp(
        `\n${goal.id} +ready +${goal.branch} .*\\$0\\.25 of \\$25 \\(partial\\) +Write both\\.\n\n1 needs you:\n  Write both\\.: Ready for review\n$`,
      ),
    );
    const { stdout: input } = await cadre(repository, 'diff', goal.id);
    assert.equal(
      execFileSync('git', ['apply', '--numstat'], { input, cwd: repository.folder, encoding: 'utf8' }),
      '1\t0\ta\n0\t0\tb\n',
    );

    assert.equal((await cadre(repository, 'land', goal.id)).code, 0);
    const { results } = JSON.parse((await cadre(repository, 'call', 'list_happenings')).stdout);
    assert.deepEqual(
      results.map(({ kind }) => kind),
      ['landed', 'landed'],
    );
    assert.deepEqual(repository.history().slice(0, 2), ['chore: job of b', 'chore: job of a']);
    assert.deepEqual([repository.branches(), repository.worktrees()], [[], []]);
  });
});
