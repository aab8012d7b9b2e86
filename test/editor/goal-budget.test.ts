import assert from 'node:assert/strict';
import { cadre, call } from '../support/cli';
import { plan } from '../support/goals';
import { createRepository } from '../support/repository';
import { journeys, openFolder } from './driver/journey';
import { noNotifications } from './driver/review';

journeys('a goal with a budget', () => {
  it('notifies once that a goal is out of budget and once that it is ready, and not again after a reload', async () => {
    const repository = createRepository();
    const cost = { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 26, currency: 'USD' } };
    plan(repository, 'Write two files', {
      a: [{ write: 'a', text: 'a' }, { update: cost }],
      b: [{ write: 'b', text: 'b' }],
    });
    const editor = await openFolder(repository);
    await editor.runCommand('View: Show Cadre');
    await editor.page.locator('.statusbar').getByText('Cadre').waitFor();
    await cadre(repository, 'ask', 'Write two files');
    await editor.page.locator('.statusbar').getByText('$26.00 of $25').waitFor();
    await editor.toast('Its budget is spent').getByRole('button', { name: 'Show' }).click();
    const card = editor.chat.getByRole('group', { name: 'Permission request' });
    await card.getByText('past the budget of its goal, with another $25.').waitFor();
    await editor.chat.getByRole('banner').getByText('Out of budget').waitFor();
    await editor.screenshot('goal-out-of-budget');
    // With its chat on screen, the goal's own card would tell that it is ready.
    await editor.runCommand('View: Close All Editors');
    await cadre(repository, 'approve', (await call(repository, 'list_requests')).requests[0].id);
    await editor.toast('"Write two files" is ready').getByRole('button', { name: 'Review' }).waitFor();
    await editor.screenshot('goal-ready');
    assert.equal(await editor.page.locator('.notification-toast').count(), 1);

    await editor.reload();
    await editor.page.locator('.statusbar').getByText('$26.00 of $51').waitFor();
    await noNotifications(editor);
  });
});
