import { spawn as spawnPty } from '@lydell/node-pty';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { answersIn } from '../../src/cli/questions';
import { stateDirOf } from '../../src/store/layout';
import { cadre as command, CLI, endCommands } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { FORM } from '../support/questions';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe("an agent's question", () => {
  afterEach(() => Promise.all([endCommands(), closeHosts()]));

  async function asking(elicit: object, overrides = {}) {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    workspace.script({ Plan: [{ elicit }] });
    const cadre = await host(workspace, overrides);
    await cadre.say('Plan it.');
    const heard = () => until('the answer', () => workspace.log('ea').find((event) => event.answered)?.answered);
    return { workspace, cadre, heard };
  }

  it('waits for a person under auto-approve, is answered from the command line, and stores no secret', async () => {
    const { workspace, cadre, heard } = await asking(FORM);
    const { id, action } = await cadre.request('ea');
    await cadre.becomes('ea', 'waiting');
    const { stdout } = await command(workspace, 'answer');
    assert.match(
      stdout,
      /ea wants to ask you: How should it be stored\?\n {2}database: Database \(required\)\n {4}1 {2}PostgreSQL: A server/,
    );

    const answer = (answers: object) => cadre.call('answer_request', { id, answer: 'once', answers });
    await assert.rejects(answer({}), /"Database" needs an answer/);
    await assert.rejects(answer({ database: 'Oracle' }), /no option "Oracle". It has: PostgreSQL, SQLite/);
    await assert.rejects(answer({ database: 'pg', copies: 9 }), /takes at most 5/);
    await assert.rejects(answer({ database: 'pg', copies: '1.5' }), /whole number/);
    await assert.rejects(answer({ database: 'pg', colour: 'red' }), /no field "colour"/);
    await assert.rejects(cadre.call('answer_request', { id, answer: 'always' }), /only once/);

    assert.throws(() => answersIn(['pasword=x'], action.fields), /names none of its fields/);

    const broadcast = [];
    cadre.client.subscribe('org', {}, (message) => broadcast.push(message));
    const words = ['sqlite', 'extras=1, Search', 'migrate=no', 'password=hunter two'];
    assert.equal((await command(workspace, 'answer', id, ...words)).stdout, `Question ${id} is answered.\n`);
    const content = {
      database: 'lite',
      extras: ['Backups', 'Search'],
      copies: 2,
      migrate: false,
      password: 'hunter two',
    };
    assert.deepEqual(await heard(), { action: 'accept', content });
    await cadre.settle();
    const { text } = (await cadre.chat('ea')).find(({ kind }) => kind === 'decision');
    assert.match(text, /^Database: SQLite\n.*password: \[redacted\]$/s);
    await cadre.close();
    const state = stateDirOf(workspace.home, workspace.folder);
    const stored = ['journal.jsonl', 'transcripts/0.jsonl'].map((file) =>
      fs.readFileSync(path.join(state, file), 'utf8'),
    );
    assert.doesNotMatch(JSON.stringify([stored, broadcast]), /hunter/);
  });

  it('is declined by a person, and cancelled with its turn', async () => {
    const { workspace, cadre, heard } = await asking(FORM);
    await cadre.call('answer_request', { id: (await cadre.request('ea')).id, answer: 'deny' });
    assert.deepEqual(await heard(), { action: 'decline' });
    await cadre.settle();
    await cadre.say('Plan again.');
    await cadre.request('ea');
    await cadre.call('stop_agent', { name: 'ea' });
    assert.deepEqual(workspace.log('ea').findLast((event) => event.answered).answered, { action: 'cancel' });
    assert.deepEqual((await cadre.call('list_requests', {})).requests, []);
  });

  it('does not outlast the turn of an agent that goes on without waiting', async () => {
    const workspace = createWorkspace();
    workspace.script({ Plan: [{ elicit: FORM, goesOn: true }, { waitFor: 'end' }] });
    const cadre = await host(workspace);
    await cadre.say('Plan it.');
    await cadre.request('ea');
    workspace.signal('end');
    const { answered } = await until('the answer', () => workspace.log('ea').find((event) => event.answered));
    assert.deepEqual([answered, (await cadre.call('list_requests', {})).requests], [{ action: 'cancel' }, []]);
  });

  it('is asked field by field at the terminal of "cadre ask", which does not echo a secret', async () => {
    const workspace = createWorkspace({ landing: { isolation: 'none', verify: 'true' } });
    workspace.script({ Plan: [{ elicit: FORM }] });
    const terminal = spawnPty(process.execPath, [CLI, 'ask', 'Plan it.'], {
      cwd: workspace.folder,
      env: workspace.env,
    });
    let screen = '';
    terminal.onData((data) => (screen += data));
    const exited = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
    const lines = [
      ['One file', 'oracle'],
      ['no option', '2'],
      ['Search', ''],
      ['Copies', ''],
      ['Migrate', 'y'],
      ['password', 'hunter'],
    ];
    for (const [shown, typed] of lines) {
      await until(shown, () => new RegExp(`${shown}[^>]*> `).test(screen));
      terminal.write(`${typed}\r`);
    }
    assert.deepEqual([await exited, screen.includes('hunter')], [0, false]);
    const { content } = workspace.log('ea').find((event) => event.answered).answered;
    assert.deepEqual(content, { database: 'lite', copies: 2, migrate: true, password: 'hunter' });
  });

  it('is declined at once when there is nobody to ask', async () => {
    const { cadre, heard } = await asking(FORM, { attended: false });
    assert.deepEqual([await heard(), (await cadre.settle()).success], [{ action: 'decline' }, true]);
  });

  it('may be a web page, whose card goes when the agent says that it is done', async () => {
    const page = {
      mode: 'url',
      message: 'Enter the code AB12.',
      elicitationId: 'e1',
      url: 'https://exämple.com/device',
    };
    const { workspace, cadre, heard } = await asking(page);
    assert.equal((await cadre.request('ea')).action.url, 'https://xn--exmple-cua.com/device');
    workspace.signal('e1');
    assert.deepEqual(await heard(), { action: 'accept' });
  });

  it('is refused if its link is no web page', async () => {
    const { heard } = await asking({
      mode: 'url',
      message: 'Open.',
      elicitationId: 'e1',
      url: 'command:cadre.stopAll',
    });
    assert.match((await heard()).error, /cannot show that question/);
  });
});
