import assert from 'node:assert/strict';
import { cadre } from '../support/cli';
import { plan } from '../support/goals';
import { confinedRepository } from '../support/sandbox';
import { until } from '../support/until';
import { chatOf } from './driver/chat';
import { succeeds, type Editor } from './driver/editor';
import { journeys, openFolder } from './driver/journey';
import { goalRow, newSide } from './driver/review';

async function screenshots(editor: Editor, name: string) {
  const size = editor.page.viewportSize();
  await editor.screenshot(`${name}-wide`);
  await editor.page.setViewportSize({ width: 720, height: 640 });
  await editor.chat.getByRole('textbox').click();
  await editor.screenshot(`${name}-narrow`);
  await editor.page.setViewportSize(size);
}

journeys('a goal in the editor', () => {
  it('goes from an empty chat to a reviewed, edited and landed goal without the palette, and is found again in the history', async () => {
    const repository = confinedRepository({}, { landing: { verify: 'test -e README.md' } });
    const [first, second] = ['Add CSV export to the reports', 'Explain the layout'];
    plan(repository, first, {
      exporter: [{ write: 'export.js', text: 'csv\n' }, { say: 'It exports.' }],
      guide: [{ write: 'guide.md', text: 'How to export.\n' }, { waitFor: 'never' }],
    });
    repository.script({ 'Go on with your task': [{ say: 'It is described.' }], [second]: [{ say: 'It is flat.' }] });
    const editor = await openFolder(repository);
    const { page, chat } = editor;
    const send = async (text: string) => {
      await chat.getByRole('textbox').fill(text);
      await chat.getByRole('textbox').press('Enter');
    };
    await page.getByRole('tab', { name: 'Cadre' }).click();
    await page.locator('.sidebar .welcome-view').getByRole('button', { name: 'Open Chat' }).click();
    await send(first);
    const card = chat.getByRole('region', { name: `Goal: ${first}` });
    await card.getByText('1 of 2 done').waitFor();
    await repository.waiting('guide', 'never');
    await editor.rowSays('guide', 'sandboxed');
    assert.equal(
      await page
        .locator('.sidebar')
        .getByRole('button', { name: /(Projects|Events) Section/ })
        .count(),
      0,
    );
    await screenshots(editor, 'goal-at-work');

    await card.getByRole('button', { name: 'Stop guide' }).click();
    await goalRow(editor, `Goal: ${first}, Needs you`).waitFor();
    await page.locator('.statusbar').getByText('1 needs you').waitFor();
    assert.match((await cadre(repository, 'status')).stdout, /\n1 needs you:\n/);
    await screenshots(editor, 'goal-stopped');
    await card.getByRole('button', { name: 'Resume guide' }).click();
    await card.getByText('Ready, verified').waitFor();
    await card.getByText('Job of guide').waitFor();
    await screenshots(editor, 'goal-result');
    for (const theme of ['light', 'high-contrast'] as const) {
      await editor.setTheme(theme);
      await editor.screenshot(`goal-result-${theme}`);
    }

    await chat.getByRole('button', { name: 'New Goal' }).click();
    await chatOf(editor, 'New goal');
    await send(second);
    await goalRow(editor, `Goal: ${second}, Answered`).waitFor();
    await chat.getByRole('button', { name: 'Show Goal History' }).click();
    await editor.pick(first);
    await card.locator('.buttons[aria-disabled=false]').getByRole('button', { name: 'Review' }).click();
    await newSide(editor).getByText('csv', { exact: true }).filter({ visible: true }).first().click();
    await page.keyboard.press('End');
    await page.keyboard.type(' and tsv');
    await page.keyboard.press('Control+s');
    await until('the edit to be on the branch', () =>
      repository.git('log', '-p', '--branches=cadre/goal/*').includes('+csv and tsv'),
    );
    await goalRow(editor, `Goal: ${first}, Ready, verified`).click();
    await card.locator('.buttons[aria-disabled=false]').getByRole('button', { name: 'Land on main' }).click();

    await card.getByRole('status').getByText('Landed, verified').waitFor();
    assert.deepEqual(repository.history().sort(), ['First', 'Job of exporter', 'Job of guide']);
    assert.equal(repository.read('export.js'), 'csv and tsv\n');
    await screenshots(editor, 'goal-landed');
  });

  it("names the user's own commit that stays when its landing is undone", async () => {
    const repository = confinedRepository();
    plan(repository, 'Write a file', { writer: [{ write: 'a', text: '' }] });
    const { goal } = JSON.parse((await cadre(repository, 'ask', 'Write a file', '--json')).stdout);
    repository.git('switch', '-q', goal.branch);
    repository.commit({ mine: '' }, 'Mine');
    repository.git('switch', '-q', 'main');
    await cadre(repository, 'land', goal.id);
    const mine = repository.git('log', '-1', '--format=%H', '--', 'mine').slice(0, 8);
    const editor = await openFolder(repository);
    await editor.runCommand('Cadre: Undo Last Landing…');
    await editor.confirm('Undo');
    await editor.toast(`yourself stays: ${mine}.`).waitFor();
    await editor.screenshot('goal-undone');
    assert.deepEqual(['a', 'mine'].map(repository.has), [false, true]);
  });

  it('is tried in a window of its own, and is then discarded from its card', async () => {
    const repository = confinedRepository({}, { landing: { setup: 'touch installed', verify: 'true' } });
    plan(repository, 'Write a file', { writer: [{ write: 'tried.txt', text: 'Try me.\n' }] });
    const editor = await openFolder(repository);
    await editor.runCommand('Cadre: Open Chat');
    await editor.say('Write a file');
    const card = editor.chat.getByRole('region', { name: 'Goal: Write a file' });
    const press = (name: string) => card.locator('.buttons[aria-disabled=false]').getByRole('button', { name }).click();
    await press('Try It');
    const trial = await editor.newWindow(async () => {
      await editor.pick('Open a New Window');
      await editor.toast('To set it up, run: touch installed').waitFor();
    });
    await trial.getByRole('treeitem', { name: 'tried.txt' }).waitFor();
    await trial.locator('.statusbar').getByText('cadre/goal/write-a-file').waitFor();
    await trial.locator('.statusbar').getByText('1 needs you').waitFor();
    assert.equal(await trial.locator('.notification-toast').count(), 0);
    await editor.page.bringToFront();

    await press('Discard Goal…');
    await editor.page.getByRole('dialog').filter({ hasText: 'Discard "Write a file"?' }).waitFor();
    await editor.screenshot('goal-discard');
    await editor.confirm('Discard');
    await card.getByRole('status').getByText('Discarded').waitFor();
    await until('the worktrees to go', () => repository.worktrees().length === 0);
    assert.deepEqual(repository.history(), ['First']);
    assert.match(repository.git('log', '-p', '--branches=cadre/*'), /\+Try me\./);
    await editor.page.locator('.statusbar').getByText('needs you').waitFor({ state: 'detached' });
    await editor.screenshot('goal-discarded');
  });

  it('says of an agent that is not sandboxed why it is not', async () => {
    const repository = confinedRepository();
    plan(repository, 'Write a file', { writer: [{ waitFor: 'never' }] }, { backend: 'loose' });
    const editor = await openFolder(repository);
    await editor.runCommand('View: Show Cadre');
    await editor.runCommand('Cadre: Open Chat');
    await editor.say('Write a file');
    await editor.rowSays('writer', 'not sandboxed');
    for (const theme of ['light', 'high-contrast', 'dark'] as const) {
      await editor.setTheme(theme);
      // A row that is drawn again under the pointer shows no tooltip.
      await until('the tooltip', async () => {
        await editor.page.mouse.move(0, 0);
        await editor
          .treeRow('writer')
          .first()
          .hover({ position: { x: 90, y: 10 } });
        return succeeds(
          editor.page.locator('.monaco-hover').getByText('It is not in the sandbox').waitFor({ timeout: 4000 }),
        );
      });
      await editor.screenshot(`not-sandboxed-${theme}`);
    }
  });

  it('counts once in the status bar and the dashboard, however many changes it has', async () => {
    const repository = confinedRepository();
    plan(repository, 'Write two files', { a: [{ write: 'a', text: 'a' }], b: [{ write: 'b', text: 'b' }] });
    const editor = await openFolder(repository);
    await cadre(repository, 'ask', 'Write two files');
    await editor.runCommand('Cadre: Open Dashboard');
    await editor.page.locator('.statusbar').getByText('1 needs you').waitFor();
    // The dashboard is the only page that is open.
    await editor.chat.getByRole('button', { name: '1 needs you' }).waitFor();
    await editor.screenshot('goal-dashboard');
  });
});
