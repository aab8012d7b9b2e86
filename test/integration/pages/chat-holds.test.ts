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
    assert.deepEqual(await hold.getByRole('button').allTextContents(), ['Retry', 'Drop Message']);
    assert.equal(await chat.page.getByText('out of memory').count(), 1);
    workspace.script({ 'Fall over': [{ say: 'Back on my feet.' }] });
    await chat.button('Retry').click();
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

  it('lets a failed message be dropped, or replaced by the next one', async () => {
    workspace.script({ Wrong: [{ fail: '400 Bad request' }] });
    const hold = chat.page.getByRole('alert', { name: 'Failed' });
    await chat.say('Wrong once');
    await hold.waitFor();
    await chat.tab.screenshot('chat-failed');
    await chat.button('Drop Message').click();
    await hold.waitFor({ state: 'detached' });
    await chat.say('Wrong twice');
    await hold.getByText('it replaces the one that failed').waitFor();
    await chat.say('Right');
    await chat.transcript.getByText('Noted.').waitFor();
    assert.deepEqual(workspace.prompts('ea'), ['Wrong once', 'Wrong twice', 'Right']);
  });

  it('starts no queued turn at Stop, and is idle again once the queue is empty', async () => {
    workspace.script({ Begin: [{ waitFor: 'never' }] });
    await chat.say('Begin');
    await workspace.waiting('ea', 'never');
    await chat.say('And then this');
    await chat.button('Remove from Queue').waitFor();
    await chat.button('Stop').click();
    await chat.transcript.getByText('Stopped.').waitFor();
    await cadre.settle();
    await chat.button('Resume').waitFor();
    await chat.button('Remove from Queue').click();
    await chat.state('Idle');
    assert.deepEqual(workspace.prompts('ea'), ['Begin']);
  });

  it('names an outage, a server that is not there and a refused key, each with what helps', async () => {
    for (const [fail, name, text, button] of [
      ['connect ECONNREFUSED 127.0.0.1:9', 'Failed', 'nothing is listening at that address', 'Retry'],
      ['API Error: 403 Not allowed', 'Needs sign-in', 'needs you to sign in', 'Sign In'],
      ['API Error: 503 Try later', 'Service unavailable', 'Try later', 'Try Now'],
    ]) {
      workspace.script({ Ask: [{ fail }] });
      await chat.say('Ask');
      await chat.page
        .getByRole('alert', { name })
        .filter({ hasText: text })
        .getByRole('button', { name: button })
        .waitFor();
    }
  });

  it('says why nothing starts while the settings are broken', async () => {
    workspace.configure({ permissions: { default: 'sometimes' } });
    const problem = chat.page.getByRole('alert').filter({ hasText: 'permissions.default' });
    await problem.getByRole('button', { name: 'Open File' }).waitFor();
    workspace.configure({});
    await problem.waitFor({ state: 'detached' });
  });
});
