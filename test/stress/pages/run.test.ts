import assert from 'node:assert/strict';
import { assertAccessible } from '../../editor/accessibility';
import { PNG } from '../../support/images';
import { until } from '../../support/until';
import { nextRequest } from '../../integration/pages/harness/editor-api';
import { FINISH, SET_VERSION, shell } from '../../integration/pages/harness/release';
import { withRunView } from '../../integration/pages/harness/run-view';

describe('the run view', () => {
  const { view, start, release, task, button, sheet, phase } = withRunView();

  it("leads to a member's chat, which shows its images and leads back to the run", async () => {
    const image = (mimeType: string) => ({ type: 'content', content: { type: 'image', mimeType, data: PNG } });
    const content = [image('image/png'), image('image/svg+xml')];
    await release(
      { update: { sessionUpdate: 'tool_call', toolCallId: 's', title: 'Screenshot', status: 'completed', content } },
      { waitFor: 'never' },
    );
    await task('notes, Running').click();
    await button('Open Chat').click();
    const { key } = view.cadre.agent('writer');
    assert.deepEqual(await nextRequest(), { openChat: key });
    const chat = await view.cadre.openChat(key);
    const images = chat.page.getByRole('img', { name: 'Image from Screenshot' });
    await until('the one safe image', () => images.evaluate((image: HTMLImageElement) => image.naturalWidth === 1));
    await chat.page.getByRole('link', { name: 'release' }).click();
    assert.deepEqual(await nextRequest(), view.cadre.command('openRun', { run: view.run }));
  });

  it('shows attempts on a timeline, and spend against the budget with the unknown as unknown', async () => {
    await release(...FINISH);
    await phase('Failed');
    view.workspace.write('fixed', '');
    await view.cadre.call('retry_task', { run_id: view.run, task: 'test' });
    await phase('Completed');
    await view.page.getByRole('tab', { name: 'Tasks' }).press('ArrowRight');
    const attempts = view.page.getByRole('group', { name: 'tester' });
    await attempts.getByRole('option', { name: /attempt 1, Failed/ }).waitFor();
    await attempts.getByRole('option', { name: /attempt 2, Completed/ }).waitFor();
    await assertAccessible(view.page);
    await view.tab.setTheme('light');
    await sheet('Spend');
    await view.page.getByText('80% of its budget').waitFor();
    await view.page.getByRole('group', { name: 'Token budget' }).getByText('8.5K of 10K').waitFor();
    await view.page.getByRole('group', { name: 'Cost budget' }).getByText('Unknown of $5.00').waitFor();
    const cells = await view.page
      .getByRole('row', { name: /^writer/ })
      .getByRole('cell')
      .allTextContents();
    assert.deepEqual(cells.slice(1), ['8,000', '500', 'unknown']);
    await assertAccessible(view.page);
  });

  it('fits each of its tabs into a narrow window', async () => {
    await release(SET_VERSION, ...FINISH);
    await view.page.setViewportSize({ width: 370, height: 800 });
    await task('test, Failed').click();
    await phase('Failed');
    const toggle = await button('Show as List').boundingBox();
    const graph = await view.page.getByRole('listbox', { name: 'Task graph' }).boundingBox();
    assert.ok(toggle.y + toggle.height <= graph.y, 'the button covers the graph');
    for (const name of ['Tasks', 'Timeline', 'Memory', 'Runs', 'Spend']) {
      await sheet(name);
      await view.page.getByRole('tab', { name, selected: true }).waitFor();
      await view.tab.screenshot(`run-narrow-${name.toLowerCase()}`);
      assert.equal(await view.page.locator('html').evaluate((html) => html.scrollWidth - html.clientWidth), 0, name);
    }
  });

  it('lists 2,000 tasks instead of drawing them', async () => {
    const tasks = Array.from({ length: 2000 }, (_, index) => ({
      id: `t${index}`,
      description: `Check module ${index}.`,
      dependsOn: index === 0 ? [] : ['t0'],
    }));
    await start({ agents: [shell('gate', 'exit 1')], tasks });
    await view.tab.setTheme('high-contrast');
    await task('t0, Failed').click();
    await view.page.keyboard.press('End');
    await task('t1999, Failed').waitFor();
    assert.ok((await view.page.getByRole('option').count()) < 100);
    await assertAccessible(view.page);
    await view.page.getByRole('textbox', { name: 'Filter tasks' }).fill('t1234');
    await until('one match', async () => (await view.page.getByRole('option').count()) === 1);
  });
});
