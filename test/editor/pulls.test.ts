import assert from 'node:assert/strict';
import { startGitHub, type TestGitHub } from '../stress/pulls/github';
import { createScene } from '../stress/pulls/scene';
import { plan } from '../support/goals';
import { journeys, openFolder } from './driver/journey';
import { goalRow } from './driver/review';

journeys('a pull request in the editor', () => {
  let forge: TestGitHub;
  before(async () => (forge = await startGitHub()));
  after(() => forge.stop());

  it("is created from a ready goal with VS Code's account, and shows its checks and reviews until it is merged", async () => {
    const scene = await createScene(forge, {}, { land: 'review' });
    const { hosted } = scene;
    scene.configure({ ...scene.settings, forge: { ...scene.settings.forge, tokenEnv: '' } });
    scene.commit({ notes: 'x\n' }, 'Keep notes');
    plan(scene, 'Export the reports.', { exporter: [{ write: 'export.js', text: 'csv\n' }] });
    scene.script({ 'error: no header': [{ waitFor: 'seen' }, { write: 'export.js', text: 'header\ncsv\n' }] });
    const editor = await openFolder(scene, {
      env: { TEST_ACCOUNT: forge.tokens.dev },
      settings: { 'github-enterprise.uri': forge.front.url },
    });
    await editor.runCommand('View: Show Cadre');
    await editor.runCommand('Cadre: Open Chat');
    await editor.say('Export the reports.');
    const card = editor.chat.getByRole('region', { name: 'Goal: Export the reports.' });
    const press = (name: string) =>
      editor.chat.locator('.buttons[aria-disabled=false]').getByRole('button', { name }).click();
    await card.getByText('Ready, verified').waitFor();
    await editor.screenshot('pull-ready');
    await press('Create Pull Request');
    await editor.confirm('Create Pull Request');
    await editor.page.getByRole('dialog').filter({ hasText: 'wants to sign in using Test GitHub' }).waitFor();
    await editor.confirm('Allow');
    await editor.chat.getByText('Keep notes').waitFor();
    await editor.screenshot('pull-question');
    await press('Allow');

    const first = await scene.pull();
    const section = card.getByRole('list', { name: 'Pull request' });
    assert.equal(
      await section.getByRole('link', { name: 'Pull request 1' }).getAttribute('href'),
      `${hosted.url}/pull/1`,
    );
    await editor.toast('is in review').getByRole('button', { name: 'Open Pull Request' }).waitFor();
    await hosted.check(first.head, 'error: no header');
    await scene.waiting('repair', 'seen');
    await goalRow(editor, 'lint, Failed').waitFor();
    await card.getByText('In the pull request, verified').waitFor();
    await editor.screenshot('pull-repair');
    scene.signal('seen');
    await hosted.check((await scene.pull(first.head)).head);
    await hosted.comment('outsider', 1, '<b>Ship</b> it, and [click](command:x).');
    await hosted.approve('reviewer', 1);
    await section.getByText('Checks: 1 passed. Approved by reviewer.').waitFor();
    await section.getByText('<b>Ship</b> it, and [click](command:x).').waitFor();
    await goalRow(editor, 'Goal: Export the reports., In review').waitFor();
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.screenshot('pull-green');
    await editor.setTheme('light');
    await editor.screenshot('pull-green-light');

    await hosted.merge(1);
    await card.getByRole('status').getByText('Landed, verified').waitFor();
    assert.deepEqual(scene.history(), ['Keep notes', 'First']);
  });
});
