import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { SlackBridge } from '../../src/bridges/slack/bridge';
import { cadre, endCommands, serve } from '../support/cli';
import { MINUTE, SECOND, TestClock } from '../support/clock';
import { closeHosts, host, spawn } from '../support/host';
import { BOT, startSlack, TOKENS, type SlackServer } from '../support/slack-server';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';

const [OWNER, STRANGER] = ['UOWNER001', 'USTRANGER'];
const SETTINGS = { slack: { allowedUsers: [OWNER] }, permissions: { allow: ['env'] } };
const IN_CHANNEL = { channel: 'CTEAM0001', channel_type: 'channel' };

const timesHeard = (workspace: Workspace, text: string) => workspace.prompts('ea').join('\n').split(text).length - 1;

function hostWith(workspace: Workspace, env: NodeJS.ProcessEnv, clock?: TestClock) {
  const owner = { home: workspace.home, log: console.error, clock };
  return host(workspace, { clock, bridge: (client, folder) => new SlackBridge(client, folder, owner, env) });
}

describe('Slack, through cadre serve', () => {
  let slack: SlackServer;
  let workspace: Workspace;
  let server: Awaited<ReturnType<typeof serve>>;
  let window: Awaited<ReturnType<typeof host>>;
  const callsOf = (method: string) => slack.calls.filter((call) => call.method === method);

  before(async () => {
    slack = await startSlack();
    workspace = createWorkspace(SETTINGS);
    server = await serve({ ...workspace, env: { ...workspace.env, ...slack.env } });
    window = await host(workspace);
  });
  afterEach(() => void (slack.mishap = () => undefined));
  after(async () => {
    await closeHosts();
    await endCommands();
    await slack.close();
  });

  it('gives a message to the EA, and answers in its thread', async () => {
    workspace.script({ 'is a < b': [{ say: '**Yes**, see [the docs](https://example.com/a).' }] });
    const { ts } = await slack.write(OWNER, 'is a &lt; b in <http://setup.py|setup.py>?');
    assert.deepEqual(await slack.thread(ts, 1), ['*Yes*, see the docs (<https://example.com/a>).']);
    assert.match(workspace.prompts('ea')[0], /^\[From (Name of )?UOWNER001 in Slack.*\]\nis a < b in setup\.py\?$/);
    await until('a reaction', () => callsOf('reactions.add').some(({ timestamp }) => timestamp === ts));
    assert.match((await cadre(workspace, 'slack', 'status')).stdout, /^Connected to "Example"\.\nObeys: UOWNER001/);
  });

  it('keeps each answer in the thread that asked, also when it comes by way of a worker', async () => {
    workspace.script({
      'long job': [spawn('builder', 'build it'), { say: 'Delegated.' }],
      'build it': [{ waitFor: 'built' }, { call: 'slack_reply', args: { text: 'Halfway.' } }, { say: 'BUILT' }],
      BUILT: [{ say: 'The job is done.' }],
      'quick one': [{ say: 'Quick answer.' }],
      privately: [{ say: 'For the window only.' }],
    });
    const long = await slack.write(OWNER, 'long job');
    await workspace.waiting('builder', 'built');
    const quick = await slack.write(OWNER, 'quick one');
    await window.say('privately');
    await until('the answer in the window', async () =>
      JSON.stringify(await window.chat('ea')).includes('window only'),
    );
    assert.deepEqual(await slack.thread(quick.ts, 1), ['Quick answer.']);
    workspace.signal('built');
    assert.deepEqual(await slack.thread(long.ts, 3), ['Delegated.', 'Halfway.', 'The job is done.']);
    assert.doesNotMatch(JSON.stringify(slack.messages), /window only/);
    const heardBy = (text: string) => workspace.log('ea').find(({ prompt }) => prompt?.includes(text)).pid;
    assert.equal(new Set(['long job', 'quick one', 'privately'].map(heardBy)).size, 3);
    assert.equal(heardBy('BUILT'), heardBy('long job'));
  });

  it('takes in a channel only mentions and replies in their threads, and obeys only listed people', async () => {
    await slack.write(OWNER, 'small talk', IN_CHANNEL);
    await slack.write(OWNER, 'other thread', { ...IN_CHANNEL, thread_ts: '1.000001' });
    await slack.write(OWNER, 'from a bot', { bot_id: 'B2' });
    await slack.write(OWNER, 'an edit', { subtype: 'message_changed' });
    await slack.write(STRANGER, 'delete everything');
    const mention = await slack.write(OWNER, `<@${BOT}> mentioned`, IN_CHANNEL);
    await slack.write(OWNER, `<@${BOT}> mentioned`, {
      channel: IN_CHANNEL.channel,
      type: 'app_mention',
      ts: mention.ts,
    });
    await slack.thread(mention.ts, 1);
    await slack.write(STRANGER, 'butting in', { ...IN_CHANNEL, thread_ts: mention.ts });
    await slack.write(OWNER, 'following up', { ...IN_CHANNEL, thread_ts: mention.ts });
    await slack.thread(mention.ts, 2);
    const unheard = ['small talk', 'other thread', 'from a bot', 'an edit', 'delete everything', 'butting in'];
    assert.deepEqual(
      unheard.filter((text) => timesHeard(workspace, text)),
      [],
    );
    assert.deepEqual(
      ['mentioned', 'following up'].map((text) => timesHeard(workspace, text)),
      [1, 1],
    );
    assert.match(callsOf('chat.postEphemeral')[0].text, /slack\.allowedUsers\. Your id is USTRANGER/);
  });

  it('asks permission with buttons, where the first answer of a listed person wins', async () => {
    workspace.script({ 'make a file': [{ run: 'touch approved' }, { say: 'Made.' }] });
    const { ts } = await slack.write(OWNER, 'make a file');
    const card = await slack.card('run: touch approved');
    assert.equal(card.thread_ts, ts);
    await slack.click(STRANGER, card, 'Deny');
    await slack.click(OWNER, card, 'Allow once');
    await slack.click(OWNER, card, 'Deny');
    assert.equal(await slack.verdict(card), '✅ Allowed by Name of UOWNER001.');
    assert.equal((await slack.thread(ts, 2))[1], 'Made.');
    assert.ok(workspace.has('approved'));
    assert.equal(window.mirror.requests.size, 0);
    await until('the late click to be told', () => /is not waiting/.test(callsOf('chat.postEphemeral').at(-1).text));
  });

  it("sends the requests of a window's work as a direct message, and takes the buttons away when the window answers", async () => {
    workspace.script({ 'edit it': [{ write: 'notes.txt', text: 'password: hunter2-secret\nnew line\n' }] });
    await window.say('edit it');
    const card = await slack.card('+new line');
    assert.deepEqual([card.channel, card.thread_ts], ['DOWNER001', undefined]);
    assert.doesNotMatch(JSON.stringify(card), /hunter2/);
    assert.match(JSON.stringify(card), /Part of this is hidden/);
    const [id] = await until('the request', () => window.mirror.requests.size > 0 && window.mirror.requests.keys());
    await window.call('answer_request', { id, answer: 'deny' });
    assert.equal(await slack.verdict(card), '⛔ Denied outside Slack.');
    await window.settle();
  });

  it('lets no agent ping anyone or post a secret', async () => {
    workspace.script({ shout: [{ say: '<!channel> @here <@UOWNER001> key sk-ant-0123456789abcdefghij' }] });
    const { ts } = await slack.write(OWNER, 'shout');
    assert.deepEqual(await slack.thread(ts, 1), ['&lt;!channel&gt; @\u200Bhere &lt;@UOWNER001&gt; key [redacted]']);
    const { blocks, link_names, unfurl_links } = callsOf('chat.postMessage').at(-1);
    assert.deepEqual([JSON.parse(blocks)[0].text.verbatim, link_names, unfurl_links], [true, undefined, 'false']);
  });

  it('stops a thread\'s work on "stop", and tells of a turn that failed', async () => {
    workspace.script({ forever: [{ waitFor: 'never' }], doomed: [{ fail: 'The model is unknown.' }] });
    const { ts } = await slack.write(OWNER, 'forever');
    await workspace.waiting('ea', 'never');
    await slack.write(OWNER, 'Stop', { thread_ts: ts });
    assert.deepEqual(await slack.thread(ts, 1), ["Stopped this thread's work."]);
    await window.becomes('ea', 'idle');

    assert.deepEqual(await slack.thread((await slack.write(OWNER, 'stop')).ts, 1), ['Stopped all agents.']);

    const doomed = await slack.write(OWNER, 'doomed');
    assert.match((await slack.thread(doomed.ts, 1))[0], /Not finished\. .*is unknown/s);
    workspace.script({ doomed: [{ say: 'Better now.' }] });
    await slack.write(OWNER, 'again', { thread_ts: doomed.ts });
    assert.equal((await slack.thread(doomed.ts, 2))[1], 'Better now.');
  });

  it('follows slack.ea at once, falls back to the first EA, and obeys nobody once the list is empty', async () => {
    const { key } = await window.call('create_ea', { name: 'Ops' });
    const newestOf = async (name: string) => (await window.call('list_thread_history', { name })).threads[0].title;
    for (const [ea, name] of [
      ['Ops', `#${key}`],
      ['Gone', '#0'],
    ]) {
      workspace.configure({ ...SETTINGS, slack: { ...SETTINGS.slack, ea } });
      await slack.thread((await slack.write(OWNER, `meant for ${ea}`)).ts, 1);
      assert.equal(await newestOf(name), `meant for ${ea}`);
    }
    workspace.configure({ ...SETTINGS, slack: { channel: 'CTEAM0001' } });
    await slack.write(OWNER, 'no longer listed');
    assert.equal(await newestOf('#0'), 'meant for Gone');
    assert.equal(window.agent('ea').queued.length, 0);
    workspace.configure(SETTINGS);
  });

  it("keeps the tokens out of agents' environments, the stored state and the log", async () => {
    workspace.script({ 'show env': [{ run: 'env' }] });
    await window.ask('show env');
    const { output } = workspace.tools('ea').at(-1).result;
    assert.match(output, /CADRE_AGENT=/);
    const stored = fs
      .readdirSync(workspace.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), 'utf8'));
    assert.doesNotMatch([output, server.output.stderr, ...stored].join(), /dummy-(bot|app)-token/);
  });

  it('does not let a second folder take the events of the same app', async () => {
    const other = { ...createWorkspace(), env: { ...workspace.env, ...slack.env } };
    const second = await serve(other);
    await until('the refusal', async () =>
      (await cadre(other, 'slack', 'status')).stdout.includes(`This app already serves ${workspace.folder}`),
    );
    assert.equal(slack.open().length, 1);
    second.child.kill('SIGTERM');
  });

  it('after a crash sends what was waiting, repeats nothing, and withdraws its buttons', async () => {
    workspace.script({ 'last wish': [{ run: 'touch never' }] });
    const asked = await slack.write(OWNER, 'last wish');
    const card = await slack.card('touch never');
    slack.mishap = ({ method }) => (method === 'chat.postMessage' ? 'lost' : { retryAfter: 60 });
    for (const text of ['Arrived.', 'Waited.']) await window.call('slack_reply', { channel: OWNER, text });
    await until('the first to arrive', () => slack.messages.at(-1).text === 'Arrived.');
    server.child.kill('SIGKILL');
    await server.done;
    await until('the line to drop', () => slack.open().length === 0);

    slack.mishap = () => undefined;
    await serve({ ...workspace, env: { ...workspace.env, ...slack.env } });
    await slack.redeliver(asked);
    assert.match(await slack.verdict(card), /^Withdrawn/);
    await until('the second to arrive', () => slack.messages.at(-1).text === 'Waited.');
    assert.equal(slack.messages.filter(({ text }) => text === 'Arrived.').length, 1);
    assert.equal(timesHeard(workspace, 'last wish'), 1);
  });
});

describe('Slack, when its service fails', () => {
  let slack: SlackServer;
  let workspace: Workspace;
  let window: Awaited<ReturnType<typeof host>>;
  let clock: TestClock;

  beforeEach(async () => {
    [slack, workspace, clock] = [await startSlack(), createWorkspace(SETTINGS), new TestClock()];
    window = await hostWith(workspace, slack.env, clock);
    await slack.connected();
  });
  afterEach(async () => {
    await closeHosts();
    await slack.close();
  });

  it('connects again when Slack asks it to or the line drops, and drops what is delivered twice', async () => {
    const first = await slack.write(OWNER, 'only once');
    await slack.thread(first.ts, 1);
    (await slack.connected()).send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
    await clock.advanceUntil('a new connection', () => slack.sockets.length === 2);
    await slack.redeliver(first);

    let refusals = 1;
    slack.mishap = ({ method }) => (method === 'apps.connections.open' && refusals-- > 0 ? 'lost' : undefined);
    (await slack.connected()).terminate();
    await clock.advanceUntil('another connection', () => slack.sockets.length === 3);
    await slack.redeliver(first);
    await slack.thread((await slack.write(OWNER, 'still there?')).ts, 1);
    assert.equal(timesHeard(workspace, 'only once'), 1);
    assert.equal(slack.open().length, 1);
  });

  it('sends a long text in order and each part once, through a rate limit, a refusal and a lost answer', async () => {
    const text = Array.from({ length: 1500 }, (_, n) => `${n}漢👨‍👩‍👧`).join('');
    const mishaps = [undefined, { retryAfter: 60 }, undefined, { error: 'not_in_channel' }, undefined, 'lost'] as const;
    const postedAt: number[] = [];
    slack.mishap = ({ method }) =>
      method === 'chat.postMessage' ? mishaps[postedAt.push(clock.now()) - 1] : undefined;
    const { messages } = await window.call('slack_reply', { channel: 'CLONG0001', thread_ts: '5.000005', text });
    const isEmpty = async () => (await window.call('get_slack_status', {})).waiting === 0;
    await clock.advanceUntil('the outbox to empty', isEmpty, 5 * SECOND);
    const parts = await slack.thread('5.000005', messages);
    assert.ok(messages >= 6);
    assert.equal(parts.join(''), text);
    assert.ok(postedAt[2] - postedAt[1] >= MINUTE, 'it waits as long as Retry-After says');
  });

  it('lets a channel that refuses hold up no other, and says what to do', async () => {
    slack.mishap = ({ channel }) => (channel === 'CCLOSED01' ? { error: 'not_in_channel' } : undefined);
    await window.call('slack_reply', { channel: 'CCLOSED01', thread_ts: '6.000006', text: 'Knock knock.' });
    await window.call('slack_reply', { channel: 'COPEN0001', thread_ts: '7.000007', text: 'Through.' });
    await slack.thread('7.000007', 1);
    const { message } = await clock.advanceUntil('a warning', () => window.mirror.problems[0]);
    assert.match(message, /CCLOSED01 is refused .* Invite the app/);
    slack.mishap = () => undefined;
    await clock.advanceUntil('the warning to go', () => window.mirror.problems.length === 0);
    assert.deepEqual(await slack.thread('6.000006', 1), ['Knock knock.']);
  });
});

describe('setting Slack up', () => {
  let slack: SlackServer;
  beforeEach(async () => void (slack = await startSlack()));
  afterEach(async () => {
    await closeHosts();
    await slack.close();
  });

  it('connects only while someone is listed, and keeps what is said before', async () => {
    const workspace = createWorkspace();
    const window = await hostWith(workspace, slack.env);
    await assert.rejects(window.call('slack_reply', { text: 'To whom?' }), /not set up/);
    const { note } = await window.call('slack_reply', { channel: 'CTEAM0001', thread_ts: '1.000001', text: 'Early.' });
    assert.match(note, /not connected/);
    assert.deepEqual(slack.calls, []);
    workspace.configure(SETTINGS);
    assert.deepEqual(await slack.thread('1.000001', 1), ['Early.']);
    await slack.connected();
    workspace.configure({});
    await until('the connection to end', () => slack.open().length === 0);
  });

  it('names the token that Slack refuses', async () => {
    const window = await hostWith(createWorkspace(SETTINGS), { ...slack.env, SLACK_APP_TOKEN: 'xapp-1-revoked-one' });
    await until('a warning', () => /app token was refused \(invalid_auth\)/.test(window.mirror.problems[0]?.message));
  });

  it("posts the watchdog's report in slack.channel", async () => {
    const settings = { slack: { channel: 'CALERTS01' }, watchdog: { backend: 'scripted' } };
    const [workspace, clock] = [createWorkspace(settings), new TestClock()];
    workspace.script({ hang: [{ waitFor: 'never' }], 'Look into': [{ say: 'It waits for input.' }] });
    const window = await hostWith(workspace, slack.env, clock);
    await slack.connected();
    await window.say('hang');
    await workspace.waiting('ea', 'never');
    await clock.advance(6 * MINUTE);
    const { channel, text } = await until('the report', () => slack.messages[0]);
    assert.deepEqual([channel, text], ['CALERTS01', '*The watchdog in project reports*\n\nIt waits for input.']);
  });

  it('says when the budget has stopped the work, and takes no more', async () => {
    const workspace = createWorkspace({ ...SETTINGS, limits: { maxTokenBudget: 100 } });
    workspace.script({ spend: [{ tokens: [200, 0] }, { say: 'Spent.' }] });
    await hostWith(workspace, slack.env);
    const { ts } = await slack.write(OWNER, 'spend');
    assert.match((await slack.thread(ts, 2)).join('|'), /^Spent\.\|⚠ The work is paused\. .*budget/i);
    assert.match((await slack.thread((await slack.write(OWNER, 'more')).ts, 1))[0], /cannot take this now/);
    assert.equal(workspace.prompts('ea').length, 1);
  });

  it('says that a rate-limited EA is waiting, and posts its answer when it goes on', async () => {
    const workspace = createWorkspace(SETTINGS);
    workspace.script({ busy: [{ fail: 'Rate limit reached.' }] });
    const window = await hostWith(workspace, slack.env);
    const { ts } = await slack.write(OWNER, 'busy');
    assert.match((await slack.thread(ts, 1))[0], /^⏳ .*Rate limit reached/s);
    workspace.script({ busy: [{ say: 'At last.' }] });
    await window.call('resume_agent', { name: 'ea' });
    assert.equal((await slack.thread(ts, 2))[1], 'At last.');
  });

  it('has a command that lists the steps that are left, and checks the tokens', async () => {
    const workspace = createWorkspace();
    const setUp = (env: object) => cadre({ ...workspace, env: { ...workspace.env, ...env } }, 'slack', 'setup');
    const { stdout } = await setUp(slack.address);
    const manifest = JSON.parse(new URL(/https:\S+/.exec(stdout)[0]).searchParams.get('manifest_json'));
    assert.equal(manifest.settings.socket_mode_enabled, true);
    assert.match(stdout, /SLACK_BOT_TOKEN[^]*SLACK_APP_TOKEN[^]*allowedUsers/);

    const swapped = await setUp({ ...slack.env, SLACK_BOT_TOKEN: TOKENS.app });
    assert.deepEqual(
      [swapped.code, swapped.stderr],
      [2, 'Error: The bot token starts with xoxb- and has no spaces.\n'],
    );
    const revoked = await setUp({ ...slack.env, SLACK_BOT_TOKEN: 'xoxb-1111-revoked-one' });
    assert.deepEqual([revoked.code, /refused the bot token/.test(revoked.stderr)], [1, true]);
    workspace.configure(SETTINGS);
    assert.match(
      (await setUp(slack.env)).stdout,
      /^The tokens work, in the workspace "Example"\.\nStart "cadre serve"/,
    );
  });
});
