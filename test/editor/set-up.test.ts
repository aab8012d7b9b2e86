import assert from 'node:assert/strict';
import { createRepository } from '../support/repository';
import { until } from '../support/until';
import { journeys, openFolder } from './driver/journey';

journeys('setting up tests', () => {
  it('is offered at the first goal, can be cancelled, and saves the lines that pass', async () => {
    const repository = createRepository({ Makefile: 'test:\n\tsleep 600\n' });
    const editor = await openFolder(repository);
    await editor.runCommand('Cadre: New Goal');
    await editor.say('Hello');
    await editor.toast('no test command').getByRole('button', { name: 'Set Up Tests' }).click();
    await editor.quickPickRow('make test').waitFor();
    await editor.screenshot('set-up-proposal');
    await editor.consent(editor.quickPickRow('make test'));
    await until('the scratch worktree', () => repository.worktrees().length > 0);
    await editor.toast('make test').getByRole('button', { name: 'Cancel' }).click();
    await until('the scratch worktree to go', () => repository.worktrees().length === 0);
    assert.equal(repository.has('.cadre/config.yaml'), false);

    await editor.runCommand('Cadre: Set Up Tests for This Folder');
    await editor.consent(editor.quickPickRow('Edit the commands…'));
    await editor.answerTo('installs the project', 'touch built');
    await editor.answerTo('runs the tests', 'test -e built');
    await editor.toast('The tests pass').waitFor();
    assert.equal(repository.read('.cadre/config.yaml'), 'landing:\n  setup: touch built\n  verify: test -e built\n');
  });
});
