import assert from 'node:assert/strict';
import { openStillPage, type StillPage } from '../../integration/pages/harness/still-page';
import { Tab } from '../../integration/pages/harness/tab';

const address = { folder: 'file:///project', agent: 1, run: 'r' };
const workdir = '/project';
const ea = {
  ...{ key: 1, name: 'ea', title: 'Executive assistant', ea: 1, workdir, health: 'idle', used: true },
  ...{ spend: {}, superiors: [], queued: [], modes: [] },
};
const overview = {
  ...{ activeEa: 1, eas: [{ id: 1, key: 1, name: 'EA', description: '', spent: {} }] },
  ...{ projects: [], events: [], changes: [] },
  settings: {
    dashboard: { refreshSeconds: 1, quotes: [], sidePane: 'right' },
    limits: { maxCostBudget: 0, maxTokenBudget: 0 },
  },
};
const LONG_COMMAND = `rm -r src${'\n'.repeat(80)}ls`;
const problems = [{ severity: 'error', message: 'The settings have a mistake.' }];

const PAGES = {
  chat: {
    opening: [
      { kind: 'show', address, available: true },
      { kind: 'view', view: ea },
    ],
    otherNews: [
      { kind: 'problems', problems },
      {
        kind: 'view',
        view: {
          ...ea,
          busy: true,
          context: { used: 1, size: 2 },
          hold: { kind: 'paused', message: 'It was in a loop.' },
          queued: [{ id: 'm', from: { kind: 'user' }, text: 'Later.' }],
        },
      },
    ],
  },
  dashboard: {
    opening: [
      { kind: 'show', address, workdir },
      { kind: 'board', parts: { overview } },
      { kind: 'cards', changed: [ea], removed: [] },
    ],
    // These make the figures at the top take a second line.
    otherNews: [
      { kind: 'board', parts: { problems, needs: { 1: 3 } } },
      {
        kind: 'board',
        parts: {
          overview: {
            ...overview,
            events: [{ id: 'e', ea: 1, agent: 1, payload: 'Check.', due: 9_000_000 }],
            settings: { ...overview.settings, limits: { maxCostBudget: 10, maxTokenBudget: 1000 } },
          },
        },
      },
    ],
  },
};

describe('a page that asks for consent', () => {
  let rig: StillPage;
  afterEach(Tab.closeAll);

  for (const name of ['chat', 'dashboard'] as const) {
    describe(`in the ${name}`, () => {
      const card = (id: string) => rig.page.getByRole('group', { name: `Permission request from ${id}` });
      const allow = (id: string) => card(id).getByRole('button', { name: 'Allow once' });
      const answers = async () => (await rig.calls('answer')).map(({ params }) => params);
      const allowed = (id: string) => ({ id, answer: 'once' });

      async function ask(id: string, command = `touch ${id}`) {
        const action = { kind: 'command', command, cwd: workdir };
        const question = { id, action, title: command, reason: 'No rule allows it.', asker: { key: 2, title: id } };
        await rig.post({ kind: 'questions', added: [question], removed: [] });
        await card(id).waitFor();
      }
      async function remove(id: string) {
        await rig.post({ kind: 'questions', added: [], removed: [id] });
        await card(id).waitFor({ state: 'detached' });
      }
      /** Nothing is answered by a click now, and `id` is by one after a while. */
      async function assertWaitsFor(id: string, before: object[] = []) {
        await rig.pointAt(allow(id));
        await rig.click();
        assert.deepEqual(await answers(), before);
        await rig.read();
        await rig.click();
        assert.deepEqual(await answers(), [...before, allowed(id)]);
      }

      beforeEach(async () => {
        rig = await openStillPage(name);
        await rig.post(...PAGES[name].opening);
      });

      it('leaves the card that is being read in its place, however many arrive', async () => {
        await ask('a', `echo ${'word '.repeat(60)}`);
        await rig.read();
        const place = await card('a').boundingBox();
        for (const id of 'bcdefgh') await ask(id);
        assert.deepEqual(await card('a').boundingBox(), place);
        await rig.pointAt(allow('a'));
        await rig.click();
        assert.deepEqual(await answers(), [allowed('a')]);
      });

      it('keeps the card under the pointer still when another goes and the rest of the page changes', async () => {
        for (const id of 'abc') await ask(id);
        await rig.read();
        await rig.pointAt(allow('b'));
        const place = await card('b').boundingBox();
        await remove('a');
        await rig.post(...PAGES[name].otherNews);
        await rig.page.getByText('The settings have a mistake.').waitFor();
        assert.deepEqual(await card('b').boundingBox(), place);
        await rig.click();
        assert.deepEqual(await answers(), [allowed('b')]);
      });

      it('lets no card take the place of one that goes from under the pointer, until the pointer leaves', async () => {
        for (const id of 'ab') await ask(id);
        await rig.read();
        await rig.pointAt(allow('a'));
        await remove('a');
        await ask('c');
        await rig.read();
        await rig.click();
        assert.deepEqual(await answers(), []);
        await rig.page.getByText('No longer waiting').waitFor();
        await rig.page.mouse.move(1, 1);
        await rig.page.getByText('No longer waiting').waitFor({ state: 'detached' });
        await assertWaitsFor('b');
      });

      it('ignores a click on a card that has just appeared', async () => {
        await ask('a');
        await assertWaitsFor('a');
      });

      it('ignores a click on the card that follows the one just answered', async () => {
        for (const id of 'ab') await ask(id);
        await rig.read();
        await rig.pointAt(allow('a'));
        await rig.click();
        await remove('a');
        assert.equal(await rig.page.getByText('No longer waiting').count(), 0);
        await assertWaitsFor('b', [allowed('a')]);
      });

      it('ignores a click on a card whose tab has just come to the front', async () => {
        await ask('a');
        await rig.post({ kind: 'visibility', visible: false });
        await rig.read();
        await rig.post({ kind: 'visibility', visible: true });
        await assertWaitsFor('a');
      });

      it('ignores a press that began too early, a held key and the second half of a double click', async () => {
        const { keyboard, mouse } = rig.page;
        await ask('a');
        await rig.pointAt(allow('a'));
        await mouse.down();
        await rig.read();
        await mouse.up();
        await rig.click(2);
        for (const key of ['Enter', 'Space']) {
          await allow('a').blur();
          await keyboard.down(key);
          await allow('a').focus();
          await keyboard.down(key);
          await keyboard.up(key);
        }
        await card('a').getByRole('button', { name: 'Give a reason…' }).focus();
        await keyboard.down('Enter');
        await card('a').getByRole('textbox').waitFor();
        await keyboard.down('Enter');
        await keyboard.up('Enter');
        assert.deepEqual(await answers(), []);
        await rig.read();
        await allow('a').press('Enter');
        assert.deepEqual(await answers(), [allowed('a')]);
      });

      it('shows a long request from its start, and takes a click right after scrolling to its buttons', async () => {
        await ask('a', LONG_COMMAND);
        await rig.read();
        assert.ok((await card('a').boundingBox()).y >= 0);
        await allow('a').evaluate((button) => button.scrollIntoView());
        await rig.pointAt(allow('a'));
        await rig.click();
        assert.deepEqual(await answers(), [allowed('a')]);
      });

      it('scrolls to the start of a request of which only the end has been in view, instead of answering', async () => {
        for (const id of 'abc') await ask(id, LONG_COMMAND);
        await allow('b').evaluate((button) => button.scrollIntoView({ block: 'center' }));
        await rig.read();
        await rig.pointAt(allow('b'));
        await rig.click();
        assert.deepEqual(await answers(), []);
        assert.ok((await card('b').boundingBox()).y >= 0);
        await rig.read();
        await allow('b').press('Enter');
        assert.deepEqual(await answers(), [allowed('b')]);
      });
    });
  }

  for (const [phase, label, command] of [
    ['approval', 'Approve', 'approvePlan'],
    ['planned', 'Run', 'runPlan'],
    ['cancelled', 'Resume', 'resumeRun'],
  ]) {
    it(`ignores a click on the run view's ${label} when that has just appeared`, async () => {
      rig = await openStillPage('run');
      const run = {
        ...{ id: 'r', name: 'team', startedAt: 0, tasks: { total: 1, completed: 0, failed: 0 } },
        ...{ spend: {}, members: [], budget: {}, warnings: [] },
      };
      const tasks = [
        { id: 't', description: '', status: 'pending', dependsOn: [], attempts: [], preview: '', spend: {} },
      ];
      const enter = (phase: string) =>
        rig.post({ kind: 'run', message: { kind: 'snapshot', run: { ...run, phase }, tasks } });
      await rig.post({ kind: 'show', address, workdir });
      await enter('planning');
      await rig.read();
      await enter(phase);
      // The page draws its updates in batches.
      await rig.page.clock.runFor(50);
      await rig.pointAt(rig.page.getByRole('button', { name: label, exact: true }));
      await rig.click();
      assert.deepEqual(await rig.calls('command'), []);
      await rig.read();
      await rig.click();
      assert.deepEqual(
        (await rig.calls('command')).map(({ params }) => params),
        [{ name: command }],
      );
    });
  }
});
