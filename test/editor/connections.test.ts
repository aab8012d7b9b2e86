import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { quoteCommand } from '../../src/system/shell-line';
import { serveWithOAuth } from '../support/oauth-mcp-server';
import { closeAll, serveHttp } from '../support/plugin-rig';
import { FORM } from '../support/questions';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import { answerCard, promptFocused } from './driver/chat';
import { journeys, openFolder } from './driver/journey';

journeys('agents and servers that the user connects', () => {
  afterEach(closeAll);

  it('adds an agent from the registry, answers its question and sets its option', async () => {
    const workspace = createWorkspace();
    workspace.enable('with-options');
    workspace.script({ Plan: [{ elicit: FORM }, { say: 'Planned.' }] });
    const { command, args } = workspace.backend;
    const registry = await serveHttp((request, response) => {
      const target = { archive: `${registry.url}/acme`, cmd: './acme' };
      const distribution = { binary: { 'linux-x86_64': target, 'linux-aarch64': target } };
      const agents = [{ id: 'acme', name: 'Acme', version: '1.2.0', description: 'It writes code.', distribution }];
      response.end(
        request.url === '/acme' ? `#!/bin/sh\nexec ${quoteCommand([command, ...args])}\n` : JSON.stringify({ agents }),
      );
    });
    const editor = await openFolder(workspace, { env: { CADRE_ACP_REGISTRY: `${registry.url}/registry.json` } });
    await editor.runCommand('Cadre: Add Agent from Registry…');
    await editor.pick('Acme');
    await editor.page.getByText('Add Acme 1.2.0?').waitFor();
    await editor.screenshot('registry-add');
    await editor.confirm('Add');
    await editor.page.getByRole('button', { name: 'Use as Executive Assistant' }).click();
    await editor.page.locator('.statusbar').getByText('runs on acme').waitFor();

    await editor.runCommand('Cadre: Open Chat');
    await promptFocused(editor);
    await editor.say('Plan it');
    const card = editor.chat.getByRole('group', { name: 'Question from Executive assistant' });
    await card.getByRole('radio', { name: /PostgreSQL/ }).check();
    await editor.screenshot('question');
    await answerCard(card, 'Answer');
    await editor.chat.getByText('Planned.').waitFor();

    await editor.chat.getByRole('button', { name: 'Options' }).click();
    await editor.pick('Fast mode');
    await editor.pick('On');
    await until('the option to be set', () => workspace.log('ea').some((event) => event.fast === true));
    await editor.screenshot('question-answered');
  });

  it('signs in to an MCP server, seals its tokens, and signs out', async () => {
    // code-server would rewrite a link to 127.0.0.1. The browser can look up no name, so the test follows the link for it.
    const server = await serveWithOAuth({ pageHost: 'sign-in.localhost' });
    const workspace = createWorkspace({ mcp: { servers: { issues: { url: server.url } } } });
    const editor = await openFolder(workspace);
    const stored = () => fs.readdirSync(path.join(workspace.home, 'secrets'));
    await editor.runCommand('Cadre: Sign In to MCP Server…');
    const opened = editor.page.context().waitForEvent('request', (request) => request.url().includes('/authorize?'));
    await editor.pick('issues');
    const link = (await opened).url().replace('sign-in.localhost', '127.0.0.1');
    await editor.page.bringToFront();
    await editor.page.getByText('Sign in to issues in your browser').waitFor();
    assert.match(await (await fetch(link)).text(), /signed in to "issues"/);
    await editor.page.locator('.statusbar').getByText('Signed in to issues.').waitFor();
    assert.deepEqual(
      stored().map((file) => path.extname(file)),
      ['.sealed'],
    );

    await editor.runCommand('Cadre: Sign Out of MCP Server…');
    await editor.pick('issues');
    await until('the tokens to be deleted', () => stored().length === 0);
  });
});
