import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { ACCOUNT_SECRETS } from '../../../src/forges/account';
import { cadre } from '../../support/cli';
import { MINUTE, SECOND, TestClock } from '../../support/clock';
import { begin, plan, pursue } from '../../support/goals';
import { hostRepository } from '../../support/landing';
import { until } from '../../support/until';
import { startGitHub, type TestGitHub } from './github';
import { createScene, endScene, inReview } from './scene';

/** Waits until the goal's summary or one of its problems has these words, and gives its status. */
const shows = ({ host, id }: Awaited<ReturnType<typeof inReview>>, words: RegExp) =>
  until(`${words}`, async () => {
    const { pull, problems, status } = await host.call('get_goal', { goal: id });
    return words.test(pull.summary + problems.join()) && status;
  });

describe('what keeps a pull request from going on', function () {
  this.timeout(180_000);
  let forge: TestGitHub;
  before(async () => (forge = await startGitHub()));
  afterEach(endScene);
  after(() => forge.stop());

  it('says why a push was rejected, loses nothing, and tries again only when asked', async () => {
    const scene = await createScene(forge);
    const hook = path.join(scene.hosted.state.folder, 'hooks', 'pre-receive');
    fs.writeFileSync(hook, '#!/bin/sh\necho "Branches need a ticket number." >&2; exit 1\n', { mode: 0o755 });
    plan(scene, 'Write a.', { w: [{ run: 'touch a' }] });
    const asked = await cadre(scene, 'ask', 'Write a.', '--json');
    const { goal, error } = JSON.parse(asked.stdout);
    assert.deepEqual([asked.code, goal.status, goal.verified], [1, 'needs-you', true]);
    assert.match(
      error,
      /to origin has failed\. "cadre pr \S+" tries again\.\nremote: Branches need a ticket number\.[^]*hook declined/,
    );
    fs.rmSync(hook);
    const again = await cadre(scene, 'pr', goal.id);
    assert.equal(again.code, 0, again.stderr);
    assert.match(again.stderr, /is in review[^]*Pull request 1:\n {2}http/);
  });

  it('asks before it pushes unpushed or uncommitted work, and never pushes a secret in that', async () => {
    const scene = await createScene(forge);
    const host = await hostRepository(scene);
    scene.commit({ private: 'x\n' }, 'Keep notes');
    scene.write('draft', 'x\n');
    plan(scene, 'Write a.', { w: [{ run: 'touch a' }] });
    const id = await begin(host, 'Write a.', { include_uncommitted: true });
    const asked = () => until('the question', () => [...host.mirror.requests.values()][0]);
    const request = await asked();
    assert.equal(request.title, 'to origin 2 commits that the goal did not make');
    assert.match(request.detail, /^\w+ Your uncommitted work in draft\n\w+ Keep notes$/);
    await host.call('answer_request', { id: request.id, answer: 'deny' });
    assert.match((await host.call('await_goal', { goal: id })).problems[0], /^Nothing was pushed.*--with-my-commits/);
    const { main, ...others } = await scene.remoteBranches();
    assert.deepEqual(others, {});

    await host.call('create_pull_request', { goal: id });
    await host.call('answer_request', { id: (await asked()).id, answer: 'once' });
    const { status, branch } = await host.call('await_goal', { goal: id });
    assert.deepEqual(
      [status, (await scene.remoteBranches()).main, scene.uncommitted().status],
      ['in-review', main, '?? draft'],
    );
    assert.equal(await (await scene.clone(branch)).git('ls-files'), 'README.md\na\ndraft\nprivate');

    scene.write('draft', `key = ghp_${'a1B2'.repeat(9)}\n`);
    plan(scene, 'Write b.', { x: [{ run: 'touch b' }] });
    const { problems } = await pursue(host, 'Write b.', { include_uncommitted: true });
    assert.match(problems[0], /your uncommitted work, which has a key or token/);
  });

  it('takes the sign-in of gh, then that of the editor, and goes on by itself after a token has expired', async () => {
    const scene = await createScene(forge);
    scene.configure({ ...scene.settings, forge: { ...scene.settings.forge, tokenEnv: '' } });
    // `gh` would give this one for any host.
    scene.env['GH_ENTERPRISE_TOKEN'] = forge.tokens.owner;
    const secrets = new Map<string, string>();
    const host = await hostRepository(scene, { abilities: { secret: async (name: string) => secrets.get(name) } });
    plan(scene, 'Write a.', { w: [{ run: 'touch a' }] });
    const { id, problems } = await pursue(host, 'Write a.');
    assert.match(problems[0], /^You are not signed in to 127\.0\.0\.1:\d+\. To sign in, run "gh auth login/);
    const says = (words: RegExp) =>
      until(`${words}`, async () => words.test((await host.call('get_goal', { goal: id })).problems.join()));

    const hosts = path.join(scene.env.HOME, '.config', 'gh', 'hosts.yml');
    fs.mkdirSync(path.dirname(hosts), { recursive: true });
    const signIn = (token: string) =>
      fs.writeFileSync(hosts, JSON.stringify({ [new URL(forge.front.url).host]: { user: 'dev', oauth_token: token } }));
    fs.writeFileSync(path.join(path.dirname(hosts), 'config.yml'), 'version: "1"\n');
    signIn(forge.tokens.dev);
    const pull = await scene.pull();
    signIn('expired');
    await says(/has refused your token, which may have expired\. Run "gh auth login/);
    await scene.hosted.comment('reviewer', pull.number, 'Why?');
    secrets.set(ACCOUNT_SECRETS + forge.front.url, forge.tokens.dev);
    assert.equal((await scene.replies(pull.number, 1))[0].author, 'dev');
    await says(/^$/);
  });

  it('waits out a rate limit, and asks nothing meanwhile', async () => {
    const [scene, clock] = [await createScene(forge), new TestClock()];
    const review = await inReview(scene, undefined, {}, { clock });
    const reset = Math.ceil((clock.now() + 10 * MINUTE) / SECOND);
    const early: string[] = [];
    forge.front.fault = ({ url }, pass) => {
      if (clock.now() >= reset * SECOND) return pass();
      early.push(url);
      return {
        status: 403,
        headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset },
        body: '{"message":"API rate limit exceeded"}',
      };
    };
    await clock.advance(SECOND);
    assert.equal(await shows(review, /limits your requests until .* Cadre keeps trying/), 'in-review');
    await clock.advance(11 * MINUTE);
    await shows(review, /No check has reported yet\.$/);
    assert.equal(early.length, 1);
  });

  it('waits out a lost network, and posts its reply once', async () => {
    const scene = await createScene(forge);
    const review = await inReview(scene);
    const { pull, becomes } = review;
    forge.front.fault = () => 'drop';
    await scene.hosted.remark('reviewer', pull.number, 'a', 1, 'Say more.');
    assert.equal(await shows(review, /cannot be reached, because .* Cadre keeps trying/), 'in-review');
    scene.script({ 'Say more.': [{ run: 'echo more >> a' }] });
    const lost = new Set<string>();
    // The push and the reply both arrive, and the answer to each is lost.
    forge.front.fault = async ({ method, url }, pass) => {
      const reply = await pass();
      if (method !== 'POST' || url.endsWith('upload-pack') || lost.has(url)) return reply;
      lost.add(url);
      return 'drop';
    };
    await scene.replies(pull.number, 1);
    await scene.polled(pull.number);
    const { verified, commits } = await becomes('in-review');
    assert.deepEqual(
      [lost.size, (await scene.hosted.comments(pull.number)).length, verified, commits.length],
      [2, 2, true, 2],
    );
  });

  it('reads the jobs of Actions where its token may not read checks, and the latest status of another service', async () => {
    const scene = await createScene(forge);
    const { pull, becomes } = await inReview(scene);
    forge.front.fault = ({ url }, pass) => (url.includes('/check-runs') ? { status: 403 } : pass());
    scene.hosted.state.statuses[pull.head] = [
      { id: 2, context: 'deploy', state: 'success' },
      { id: 1, context: 'deploy', state: 'failure' },
    ];
    await scene.hosted.check(pull.head, 'error: in the job');
    assert.equal((await becomes('needs-you')).pull.summary, 'Checks: 1 failed (lint), 1 passed.');
    assert.match(scene.prompts('repair')[0], /error: in the job/);
  });

  it('finds its first push, of which it never heard', async () => {
    const scene = await createScene(forge);
    forge.front.fault = async ({ method, url }, pass) => {
      const reply = await pass();
      if (method !== 'POST' || !url.endsWith('receive-pack')) return reply;
      forge.front.fault = () => 'drop';
      return 'drop';
    };
    plan(scene, 'Write a.', { w: [{ run: 'touch a' }] });
    const { goal } = JSON.parse((await cadre(scene, 'ask', 'Write a.', '--json')).stdout);
    assert.equal(goal.status, 'needs-you');
    forge.front.fault = undefined;
    // That would give the goal's commit another parent, if it were pushed anew.
    scene.commit({ later: '' });
    await hostRepository(scene);
    assert.equal((await scene.pull()).head, goal.tip);
  });

  it('sends the token to no other origin: not with a log, a next page or a moved repository', async () => {
    const scene = await createScene(forge);
    const { pull, becomes, host } = await inReview(scene);
    const { storage, front } = forge;
    await scene.hosted.check(pull.head, 'error: in the log');
    await becomes('needs-you');
    assert.match(scene.prompts('repair')[0], /error: in the log\n##\[error\]Process completed with exit code 1\.\n```/);
    front.fault = async (_request, pass) => {
      const reply = await pass();
      return { ...reply, status: 200, headers: { ...reply.headers, link: `<${storage.url}/page-2>; rel="next"` } };
    };
    await until('the refusal', async () =>
      /where your token is not sent/.test((await becomes('needs-you')).problems.join()),
    );

    front.fault = ({ url }, pass) =>
      url.startsWith('/api/') ? pass() : { status: 301, headers: { location: storage.url + url } };
    plan(scene, 'Write b.', { x: [{ run: 'touch b' }] });
    assert.equal((await pursue(host, 'Write b.')).status, 'needs-you');
    assert.ok(storage.requests.some(({ url }) => url.includes('info/refs')));
    assert.deepEqual(
      storage.requests.filter(({ url, headers }) => headers.authorization ?? url === '/page-2'),
      [],
    );
  });

  it('refuses an issue that is not there or is a pull request, and lets no untrusted folder choose the forge', async () => {
    const scene = await createScene(forge);
    await (await inReview(scene)).host.close();
    scene.write('.cadre/config.yaml', `forge: { url: "${forge.storage.url}" }\n`);
    const [missing, pull, word] = [
      await cadre(scene, 'ask', '--issue', '9'),
      await cadre(scene, 'ask', '--issue', '#1'),
      await cadre(scene, 'ask', '--issue', 'x'),
    ];
    assert.match(missing.stderr, /ignoring forge until you trust[^]*has no issue 9/);
    assert.match(pull.stderr, /is a pull request, and not an issue/);
    assert.match(word.stderr, /must be an issue's number/);
    assert.deepEqual([missing.code, pull.code, word.code], [2, 2, 2]);
  });
});
