import assert from 'node:assert/strict';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { chatIn, type Chat } from './harness/chat';
import { nextRequest } from './harness/editor-api';
import { closeWindows, openWindow, type TestWindow } from './harness/window';

describe('a chat whose agent cannot work', () => {
  let workspace: Workspace;
  let cadre: TestWindow;
  let chat: Chat;
  const command = (name: string) => cadre.command(name, { agent: cadre.agent('ea').key });

  beforeEach(async () => {
    workspace = createWorkspace();
    cadre = await openWindow(workspace);
    chat = chatIn(await cadre.openChat());
  });
  afterEach(closeWindows);

  it("gives a crash's cause and one button that retries", async () => {
    workspace.script({ 'Fall over': [{ say: 'Half an answer' }, { crash: 'out of memory' }] });
    await chat.say('Fall over');
    const hold = chat.page.getByRole('alert', { name: 'Crashed' });
    await hold.getByText('out of memory').waitFor();
    await chat.transcript.getByText('Half an answer').waitFor();
    assert.deepEqual(await hold.getByRole('button').allTextContents(), ['Retry']);
    assert.equal(await chat.page.getByText('out of memory').count(), 1);
    workspace.script({ 'Fall over': [{ say: 'Back on my feet.' }] });
    await hold.getByRole('button').click();
    assert.deepEqual(await nextRequest(), command('fixAgent'));
    await cadre.call('resume_agent', { name: 'ea' });
    await chat.transcript.getByText('Back on my feet.').waitFor();
    await hold.waitFor({ state: 'detached' });
  });

  it('offers to hand over or to try now at a rate limit', async () => {
    workspace.script({ 'Hit the limit': [{ fail: '429 Rate limit reached. Try again in 2 hours.' }] });
    await chat.say('Hit the limit');
    await chat.button('Hand Over…').click();
    assert.deepEqual(await nextRequest(), command('handOver'));
    await chat.button('Try Now').click();
    assert.deepEqual(await nextRequest(), command('fixAgent'));
  });

  it('says why nothing starts while the settings are broken', async () => {
    workspace.configure({ permissions: { default: 'sometimes' } });
    const problem = chat.page.getByRole('alert').filter({ hasText: 'permissions.default' });
    await problem.getByRole('button', { name: 'Open File' }).waitFor();
    workspace.configure({});
    await problem.waitFor({ state: 'detached' });
  });
});
