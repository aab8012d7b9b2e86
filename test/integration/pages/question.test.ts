import assert from 'node:assert/strict';
import { assertAccessible } from '../../editor/accessibility';
import { answerCard } from '../../editor/driver/chat';
import { FORM } from '../../support/questions';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';
import { chatIn } from './harness/chat';
import { closeWindows, openWindow } from './harness/window';

describe('a chat with an agent that asks and can be steered', () => {
  afterEach(closeWindows);

  it('shows its question as a form, keeps it after an answer that does not fit, and enters the answer', async () => {
    const workspace = createWorkspace();
    workspace.script({ Plan: [{ elicit: FORM }] });
    const chat = chatIn(await (await openWindow(workspace)).openChat());
    await chat.say('Plan it');
    const card = chat.page.getByRole('group', { name: 'Question from Executive assistant' });
    assert.equal(await card.getByRole('button', { name: 'Answer' }).isDisabled(), true);
    await card.getByRole('radio', { name: /SQLite/ }).check();
    await card.getByRole('checkbox', { name: 'Search' }).check();
    await card.getByRole('radio', { name: 'No' }).check();
    await card.getByLabel('Copies').fill('9');
    await assertAccessible(chat.page);
    await chat.tab.screenshot('chat-question');
    await card.getByLabel('Copies').press('Enter');
    await chat.page.getByText('"Copies" takes at most 5.').waitFor();
    await card.getByLabel('Copies').fill('3');
    await answerCard(card, 'Answer');
    const { content } = await until('the answer', () => workspace.log('ea').find((event) => event.answered)?.answered);
    assert.deepEqual(content, { database: 'lite', extras: ['Search'], copies: 3, migrate: false });
    await chat.transcript.getByText(/You answered.*Database: SQLite/s).waitFor();
  });

  it('adds a message to the turn at Alt+Enter, and a queued one with its button', async () => {
    const workspace = createWorkspace();
    workspace.enable('steerable');
    workspace.script({ Dig: [{ waitFor: 'end' }] });
    const chat = chatIn(await (await openWindow(workspace)).openChat());
    const steered = () => workspace.log('ea').flatMap((event) => event.steered ?? []);
    await chat.say('Dig');
    await workspace.waiting('ea', 'end');
    await chat.say('Deeper.');
    await chat.button('Add to This Turn').click();
    await chat.transcript.getByText('Deeper.').waitFor();
    await chat.prompt.fill('Wider.');
    await chat.prompt.press('Alt+Enter');
    await chat.transcript.getByText('Wider.').waitFor();
    assert.deepEqual([steered(), workspace.prompts('ea')], [['Deeper.', 'Wider.'], ['Dig']]);
  });
});
