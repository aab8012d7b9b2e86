import assert from 'node:assert/strict';
import { spawn as spawnProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { stateDirOf } from '../../src/store/layout';
import { calls, says, startModel } from '../support/builtin-model';
import { call, CLI } from '../support/cli';
import { closeHosts, host, spawn } from '../support/host';
import { closeAll, closeLater } from '../support/plugin-rig';
import { allGone } from '../support/processes';
import { FORM } from '../support/questions';
import { task, writeTeam } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';

const running = new Set<() => Promise<unknown>>();

/** An editor with the SDK's own client, on a `cadre acp` that was started outside the folder. */
async function startEditor(workspace: Workspace, ...args: string[]) {
  const child = spawnProcess(process.execPath, [CLI, 'acp', ...args], {
    cwd: os.tmpdir(),
    env: workspace.env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const quit = () => (running.delete(quit), child.stdin.end(), exited);
  running.add(quit);
  const updates = [];
  const questions = [];
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push({ ...params.update, id: params.sessionId }))
    .onRequest(
      'session/request_permission',
      ({ params, signal }) =>
        new Promise((resolve) => {
          const choose = (kind: string) =>
            resolve({
              outcome: { outcome: 'selected', optionId: params.options.find((each) => each.kind === kind).optionId },
            });
          questions.push({ ...params, signal, choose });
        }),
    )
    .onRequest('elicitation/create', ({ params }) => new Promise((respond) => questions.push({ ...params, respond })))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: { elicitation: { form: {} } },
  });

  const sessionOf = (sessionId: string) => {
    const of = (kind: string) => updates.filter(({ id, sessionUpdate }) => id === sessionId && sessionUpdate === kind);
    return {
      id: sessionId,
      of,
      text: (kind = 'agent_message_chunk') => of(kind).reduce((all, { content }) => all + content.text, ''),
      plans: () => of('plan').map(({ entries }) => entries.map(({ content, status }) => `${content} [${status}]`)),
      prompt: async (text: string, ...more) =>
        (await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...more] })).stopReason,
      cancel: () => agent.notify('session/cancel', { sessionId }),
    };
  };
  const place = { cwd: workspace.folder, mcpServers: [] };
  return {
    quit,
    questions,
    question: () => until('a permission request', () => questions.shift()),
    open: async (more = {}) => sessionOf((await agent.request('session/new', { ...place, ...more })).sessionId),
    load: (sessionId: string, more = {}) =>
      agent.request('session/load', { ...place, sessionId, ...more }).then(() => sessionOf(sessionId)),
  };
}

async function quitAll() {
  await Promise.all([...running].map((quit) => quit()));
  await closeHosts();
}

describe('cadre acp, on an EA that a window holds', () => {
  let workspace: Workspace;
  let window: Awaited<ReturnType<typeof host>>;
  let editor: Awaited<ReturnType<typeof startEditor>>;

  before(async () => {
    workspace = createWorkspace();
    window = await host(workspace);
    editor = await startEditor(workspace);
  });
  after(quitAll);

  it('streams, shows the plan with the workers, and ends the turn when they have reported', async () => {
    const entries = [{ content: 'Split the work', priority: 'high', status: 'completed' }];
    workspace.script({
      'the goal': [
        { think: 'Hmm.' },
        { update: { sessionUpdate: 'plan', entries } },
        { say: 'Starting' },
        { waitFor: 'seen' },
        { say: ' now.' },
        spawn('coder', 'write code'),
      ],
      'write code': [{ waitFor: 'coded' }, { say: 'CODED' }],
      CODED: [{ say: 'All done.' }],
    });
    const session = await editor.open();
    const turn = session.prompt('the goal');
    await until('the first words, in mid-turn', () => session.text() === 'Starting');
    workspace.signal('seen');
    await until('the worker in the plan', () => session.plans().at(-1)?.[1] === 'coder: write code [in_progress]');
    workspace.signal('coded');
    assert.equal(await turn, 'end_turn');
    assert.deepEqual([session.text(), session.text('agent_thought_chunk')], ['Starting now.All done.', 'Hmm.']);
    assert.deepEqual(session.plans().at(-1), ['Split the work [completed]', 'coder: write code [completed]']);
    assert.deepEqual(
      session.of('tool_call').map(({ title }) => title),
      ['cadre: spawn_agent', 'Report from coder'],
    );
  });

  it("puts a worker's requests to the editor, and takes back one that the window answers first", async () => {
    workspace.script({
      'get files': [spawn('toucher', 'touch them')],
      'touch them': [{ run: 'touch yes' }, { write: 'no.txt', text: 'no' }, { run: 'touch window' }],
    });
    const turn = (await editor.open()).prompt('get files');
    const first = await editor.question();
    assert.deepEqual([first.toolCall.title, first.toolCall.kind], ['toucher wants to run: touch yes', 'execute']);
    first.choose('allow_once');
    const second = await editor.question();
    assert.equal(second.toolCall.content[0].newText, 'no');
    second.choose('reject_once');
    const third = await editor.question();
    await window.call('answer_request', { id: third.toolCall.toolCallId, answer: 'once' });
    await until('the request to be taken back', () => third.signal.aborted);
    third.choose('reject_once');
    assert.equal(await turn, 'end_turn');
    assert.deepEqual(['yes', 'no.txt', 'window'].map(workspace.has), [true, false, true]);
  });

  it("gives each session its own answers, and cancels one without touching anyone else's work", async () => {
    workspace.script({
      'job A': [spawn('a', 'wait for A')],
      'job B': [spawn('b', 'wait for B')],
      'job W': [spawn('w', 'ask the window')],
      'wait for A': [{ waitFor: 'never' }],
      'wait for B': [{ waitFor: 'B' }, { say: 'B-READY' }],
      'ask the window': [{ run: 'touch by-window' }],
      'B-READY': [{ say: 'B is done.' }],
    });
    const [a, b] = [await editor.open(), await editor.open()];
    const turns = [a.prompt('job A'), b.prompt('job B')];
    await window.say('job W');
    const [request] = await Promise.all([
      window.request('w'),
      workspace.waiting('a', 'never'),
      workspace.waiting('b', 'B'),
    ]);
    await assert.rejects(a.prompt('and more'), /still on its last prompt/);
    await a.cancel();
    assert.equal(await turns[0], 'cancelled');
    await window.becomes('a', 'idle');
    workspace.signal('B');
    assert.equal(await turns[1], 'end_turn');
    assert.deepEqual([a.text(), b.text(), editor.questions], ['', 'B is done.', []]);
    assert.doesNotMatch(workspace.prompts('ea').join(), /Report from a\]/);
    await window.call('answer_request', { id: request.id, answer: 'deny' });
    await window.settle();
  });

  it('passes files on, and words what it cannot do', async () => {
    workspace.script({ doomed: [{ fail: 'The model is unknown.' }], 'too long': [{ end: 'max_tokens' }] });
    const session = await editor.open();
    const uri = pathToFileURL(`${workspace.folder}/a.txt`).href;
    await session.prompt('look at', { type: 'resource', resource: { uri, text: 'unsaved text' } });
    assert.match(workspace.prompts('ea').at(-1), /^look at \S+a\.txt\n\nSelected in \S+a\.txt:\n```\nunsaved text/);
    assert.equal(await session.prompt('too long'), 'max_tokens');
    await assert.rejects(session.prompt('doomed'), /is unknown/);
    await session.prompt('afterwards');
    assert.equal(workspace.prompts('ea').at(-1), 'afterwards');
    await assert.rejects(session.prompt('see', { type: 'image', mimeType: 'image/png', data: '' }), /no image/);
    await assert.rejects(session.prompt(' '), /empty/);
    await assert.rejects(editor.load('nonsense'), /no session nonsense/);
    await assert.rejects(editor.open({ cwd: `${workspace.folder}/missing` }), /is not a folder/);
  });
});

describe('cadre acp, on its own', () => {
  afterEach(quitAll);

  it('ends its agents with the editor, and loads a session with its own history and the conversation', async () => {
    const workspace = createWorkspace({ permissions: { allow: ['echo *'] } });
    workspace.script({ mine: [{ run: 'echo hello' }, { say: 'For me.' }], theirs: [{ say: 'For them.' }] });
    const first = await startEditor(workspace);
    const { id, prompt } = await first.open();
    await prompt('mine');
    await (await first.open()).prompt('theirs');
    assert.deepEqual(await first.quit(), [0, null]);
    await allGone(workspace.log().map(({ pid }) => pid));

    const session = await (await startEditor(workspace)).load(id);
    assert.deepEqual([session.text('user_message_chunk'), session.text()], ['mine', 'For me.']);
    assert.match(session.of('tool_call')[0].content[0].content.text, /hello/);
    await session.prompt('go on');
    assert.equal(session.text(), 'For me.Noted.');
    assert.deepEqual(
      workspace.log().flatMap(({ opened }) => opened ?? []),
      ['new', 'new', 'loaded'],
    );
  });

  it("loads a session that was stored in the EA's main chat, and then what followed on its own thread", async () => {
    const workspace = createWorkspace();
    workspace.script({ earlier: [{ say: 'Then.' }], later: [{ say: 'Now.' }] });
    const window = await host(workspace);
    await window.call('save_acp_session', { session: { kind: 'ea', id: 'old', ea: 0 } });
    const mail = { id: '1', from: { kind: 'user' }, purpose: 'message', text: 'earlier', thread: 'acp:old' } as const;
    await window.connection.controller.org.record({ kind: 'mailed', key: 0, mail });
    await window.settle();
    await window.call('send_on_thread', { name: 'ea', thread: 'acp:old', text: 'later' });
    await window.settle();
    const session = await (await startEditor(workspace)).load('old');
    assert.deepEqual([session.text('user_message_chunk'), session.text()], ['earlierlater', 'Then.Now.']);
  });

  it('runs a team for each prompt, with its tasks as the plan', async () => {
    const workspace = createWorkspace();
    workspace.script({
      'do first': [{ run: 'touch made' }, { say: 'one' }],
      'do last': [{ waitFor: 'go' }, { say: 'two' }],
    });
    const tasks = [task('first', 'm'), task('last', 'm', { dependsOn: ['first'] })];
    const file = writeTeam(workspace, { agents: [{ name: 'm', backend: 'scripted' }], tasks });
    const editor = await startEditor(workspace, '--team', file);
    const session = await editor.open();
    const cancelled = session.prompt('the first goal');
    (await editor.question()).choose('allow_always');
    const midway = 'first: do first [completed],last: do last [in_progress]';
    await until('the second task', () => session.plans().at(-1)?.join() === midway);
    await session.cancel();
    assert.equal(await cancelled, 'cancelled');

    workspace.signal('go');
    assert.equal(await session.prompt('the second goal'), 'end_turn');
    assert.match(session.text(), /two/);
    assert.deepEqual(session.plans().at(-1), ['first: do first [completed]', 'last: do last [completed]']);
    assert.match(workspace.log().findLast(({ prompt }) => prompt).prompt, /the second goal/);
    const other = await startEditor(workspace);
    const loaded = await other.load(session.id);
    assert.equal(loaded.text('user_message_chunk'), 'the first goalthe second goal');
    assert.match(loaded.text(), /two/);

    await call(workspace, 'prune_runs', { older_than_days: 0 });
    assert.match((await other.load(session.id)).text(), /An earlier run, \S+, has been deleted/);
  });

  it('gives a session the built-in agent to itself', async () => {
    const model = await startModel();
    try {
      const builtin = { model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` } };
      const workspace = createWorkspace({ builtin });
      model.script(calls('execute_bash', { command: 'touch made' }), says('I made it.'), says('I remember.'));
      const editor = await startEditor(workspace, '--agent', 'builtin');
      const session = await editor.open();
      const turn = session.prompt('make a file');
      (await editor.question()).choose('allow_once');
      assert.deepEqual([await turn, session.text(), workspace.has('made')], ['end_turn', 'I made it.', true]);
      await session.prompt('and then?');
      assert.match(model.last(), /make a file.*I made it.*and then\?/s);
      assert.deepEqual(workspace.log(), [], 'the EA is not started');
      await assert.rejects((await startEditor(workspace, '--agent', 'biultin')).open(), /Did you mean "builtin"/);
    } finally {
      await model.stop();
    }
  });
});

describe('cadre acp, with what its editor offers', () => {
  afterEach(() => quitAll().then(closeAll));
  const env = [{ name: 'KEY', value: 'hush-${NOT_A_VARIABLE}' }];
  const odd = path.resolve(__dirname, '../support/odd-mcp-server.mjs');
  const mcpServers = [
    { name: 'My Notes', command: process.execPath, args: [odd], env },
    { name: 'cadre', command: 'cadre', args: ['mcp-server'], env: [] },
    { type: 'http', name: 'issues', url: 'http://127.0.0.1:1/mcp', headers: env },
  ];

  it("gives its MCP servers, as they are, to the session's agents alone, and stores none of them", async () => {
    const workspace = createWorkspace();
    workspace.enable('speaks-http');
    workspace.script({ Delegate: [spawn('w', 'job')] });
    const cadre = await host(workspace);
    const file = writeTeam(workspace, {
      agents: [{ name: 'member', backend: 'scripted', systemPrompt: 'You are the worker "member".' }],
      tasks: [task('one', 'member')],
    });
    const [editor, team] = await Promise.all([startEditor(workspace), startEditor(workspace, '--team', file)]);
    const session = await editor.open({ mcpServers });
    await session.prompt('Delegate');
    await (await team.open({ mcpServers })).prompt('Go');
    await cadre.ask('Hello');
    await (await editor.load(session.id)).prompt('Hello');
    const opened = workspace.log().filter((event) => event.opened);
    const given = [{ ...mcpServers[0], name: 'My-Notes' }, mcpServers[2]];
    assert.deepEqual(
      opened.map(({ agent, servers }) => [agent, servers]),
      [
        ['ea', given],
        ['w', given],
        ['member', given],
        ['ea', []],
        ['ea', []],
      ],
    );
    await cadre.close();
    assert.doesNotMatch(
      fs.readFileSync(path.join(stateDirOf(workspace.home, workspace.folder), 'journal.jsonl'), 'utf8'),
      /hush/,
    );
  });

  it('gives them to the built-in agent too', async () => {
    const model = await startModel();
    closeLater(() => model.stop());
    const baseURL = `${model.url}/v1`;
    const builtin = { model: { provider: 'openai-compatible', id: 'tiny', baseURL }, plugins: ['mcp'] };
    const editor = await startEditor(createWorkspace({ builtin, mcp: { waitSeconds: 60 } }), '--agent', 'builtin');
    await (await editor.open({ mcpServers: mcpServers.slice(0, 1) })).prompt('Hello');
    assert.match(model.last(), /"mcp__My-Notes__/);
  });

  it("puts an agent's question to it, and declines one of a kind that it cannot show", async () => {
    const workspace = createWorkspace();
    const page = { mode: 'url', message: 'Sign in.', elicitationId: 'e1', url: 'https://example.com/' };
    workspace.script({ Plan: [{ elicit: FORM }, { elicit: page }] });
    const editor = await startEditor(workspace);
    const prompted = (await editor.open()).prompt('Plan');
    const { message, requestedSchema, respond } = await editor.question();
    assert.deepEqual(
      [message, requestedSchema.required, requestedSchema.properties.database],
      ['ea: How should it be stored?', ['database'], FORM.requestedSchema.properties.database],
    );
    respond({ action: 'accept', content: { database: 'pg' } });
    await prompted;
    assert.deepEqual(
      workspace.log('ea').flatMap((event) => event.answered ?? []),
      [{ action: 'accept', content: { database: 'pg', copies: 2 } }, { action: 'decline' }],
    );
  });
});
