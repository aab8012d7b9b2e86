import assert from 'node:assert/strict';
import { endCommands, serve } from '../../support/cli';
import { MINUTE, TestClock } from '../../support/clock';
import { plan } from '../../support/goals';
import { closeHosts, host } from '../../support/host';
import { createRepository } from '../../support/repository';
import { startSlack } from '../../support/slack-server';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

describe('work that is left alone', () => {
  afterEach(closeHosts);
  afterEach(endCommands);

  it('gives the slot of an agent that waits for a person to the next, and does not call its wait silence', async () => {
    const settings = { permissions: { default: 'ask' }, landing: { isolation: 'none', maxRetries: 1 } };
    const workspace = createWorkspace({ ...settings, limits: { maxWorking: 1, silentSeconds: 60 } });
    workspace.script({ 'Ask first.': [{ run: 'touch a' }], 'Hang.': [{ waitFor: 'ever' }] });
    const clock = new TestClock();
    const cadre = await host(workspace, { clock });
    await cadre.call('spawn_agent', { name: 'asker', task: 'Ask first.' });
    const { id } = await cadre.request('asker');

    await cadre.say('Hang.');
    for (const tries of [1, 2]) {
      await until('a try', () => workspace.log('ea').filter(({ waitsFor }) => waitsFor).length === tries);
      await clock.advance(2 * MINUTE);
    }
    const { hold } = await cadre.becomes('ea', 'error');
    assert.equal(hold.message, 'It was stopped after 60 s with no sign of life (limits.silentSeconds), 2 times.');
    assert.deepEqual([workspace.prompts('ea').length, workspace.prompts('asker').length], [2, 1]);
    await cadre.call('answer_request', { id, answer: 'once' });
    await until('the command', () => workspace.has('a'));
  });

  it('tells once that a goal is ready, in its Slack thread and from "cadre serve"', async () => {
    const slack = await startSlack();
    try {
      const repository = createRepository({}, { slack: { allowedUsers: ['UOWNER001'] } });
      plan(repository, 'Write both.', { a: [{ write: 'a', text: '' }], b: [{ write: 'b', text: '' }] });
      repository.script({ 'Is it good?': [{ say: 'It is good.' }] });
      const { output } = await serve({ ...repository, env: { ...repository.env, ...slack.env } });
      const { ts } = await slack.write('UOWNER001', 'Write both.');
      const told = () => slack.messages.filter(({ text }) => text.includes('is ready'));
      await until('the news', () => told().length > 0);
      assert.equal(told()[0].thread_ts, ts);
      assert.match(
        told()[0].text,
        /^The goal "Write both\." is ready\. It is unverified\.\n.*`cadre land write-both-\w+`$/,
      );

      await slack.write('UOWNER001', 'Is it good?', { thread_ts: ts });
      await until('the answer', () => slack.messages.some(({ text }) => text === 'It is good.'));
      const window = await host(repository);
      await window.call('await_goal', { goal: (await window.call('list_goals', {})).goals[0].id });
      assert.deepEqual([told().length, output.stderr.match(/The goal .* is ready/g).length], [1, 1]);
    } finally {
      await endCommands();
      await slack.close();
    }
  });
});
