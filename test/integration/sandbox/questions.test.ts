import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { begin, plan, pursue } from '../../support/goals';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { confinedRepository, localServer } from '../../support/sandbox';
import { until } from '../../support/until';

/** Asks the sandbox's proxy for a page of a server on this machine, and writes the status to a file. */
const visit = (port: number, file: string) =>
  `node -e 'const { port, username, password } = new URL(process.env.HTTP_PROXY); http.get({ host: "127.0.0.1", port, path: "http://127.0.0.1:${port}/${file}", headers: { "proxy-authorization": "Basic " + btoa(decodeURIComponent(username) + ":" + password) } }, (reply) => { console.log(reply.statusCode); process.exit(); })' > ${file}`;

describe('what the sandbox asks', function () {
  this.timeout(60_000);
  afterEach(closeHosts);

  it('asks once in a goal about an unlisted host, and not again after "always"', async () => {
    const [repository, server] = [confinedRepository(), await localServer()];
    const cadre = await hostRepository(repository);
    const asked = new Set();
    cadre.client.subscribe('org', {}, () => cadre.mirror.requests.forEach(({ id }) => asked.add(id)));
    const next = () => until('a request', () => [...cadre.mirror.requests.values()][0]);
    const goalOf = (...names: string[]) => {
      plan(
        repository,
        `Go ${names[0]}.`,
        Object.fromEntries(names.map((name) => [name, [{ run: visit(server.port, name) }, { say: 'Done.' }]])),
      );
      return pursue(cadre, `Go ${names[0]}.`);
    };

    const first = goalOf('a', 'b');
    const request = await next();
    assert.deepEqual(
      [request.title, request.always],
      [`Connect to localhost:${server.port}`, `connections to localhost:${server.port}`],
    );
    assert.deepEqual(server.visits, []);
    await cadre.call('answer_request', { id: request.id, answer: 'once' });
    await first;
    const second = goalOf('c');
    await cadre.call('answer_request', { id: (await next()).id, answer: 'always' });
    await second;
    await goalOf('d');
    assert.deepEqual([server.visits.sort(), asked.size], [['/a', '/b', '/c', '/d'], 2]);
  });

  it('refuses the host with nobody to ask, tells the agent, and lists it in the result', async () => {
    const [repository, server] = [confinedRepository(), await localServer()];
    plan(repository, 'Go.', { a: [{ run: visit(server.port, 'a') }, { say: 'Done.' }] });
    const goal = await pursue(await hostRepository(repository, { attended: false }), 'Go.');
    assert.deepEqual([goal.status, repository.git('show', `${goal.branch}:a`), server.visits], ['ready', '403', []]);
    assert.match(JSON.stringify(goal.flags), /The sandbox refused a connection to localhost:\d+/);
    assert.match(JSON.stringify(goal.denied), /add localhost:\d+ to sandbox.allowedHosts/);
    assert.match(
      repository.prompts('a').at(-1),
      /The sandbox refused your connection to localhost:\d+\. It needs a person/,
    );
  });

  it('lets only a person allow a command or a worker outside, and keeps deny rules', async () => {
    const repository = confinedRepository({}, { permissions: { allow: ['touch *'], deny: ['git push *'] } });
    const mark = path.join(repository.env.HOME, 'mark');
    const cadre = await hostRepository(repository);
    const outside = (command: string) => ({
      call: 'run_outside_sandbox',
      args: { command, reason: 'It needs the home folder.' },
    });
    await cadre.hire('a', [
      { run: 'git push origin' },
      outside('git push origin'),
      outside(`touch ${mark}`),
      spawn('child', 'Help.', { backend: 'loose' }),
    ]);
    const request = await cadre.request('a');
    assert.deepEqual(
      [request.action.command, request.always, fs.existsSync(mark)],
      [`touch ${mark}`, undefined, false],
    );
    await cadre.call('answer_request', { id: request.id, answer: 'once' });
    assert.equal((await cadre.request('child')).title, 'Run loose outside the sandbox');
    assert.deepEqual([fs.existsSync(mark), repository.log('child')], [true, []]);
    const denials = (await cadre.chat('a')).filter((entry) => entry.kind === 'decision' && !entry.allowed);
    assert.deepEqual(
      denials.map(({ text }) => /permissions.deny/.test(text)),
      [true, true],
    );
  });

  it('blames no author when the tests fail only in the sandbox, and asks whether to run them outside', async () => {
    const repository = confinedRepository({}, { landing: { verify: 'touch ~/needed' } });
    plan(repository, 'Go.', { a: [{ write: 'a', text: 'a' }, { say: 'Done.' }] });
    plan(repository, 'More.', { b: [{ write: 'b', text: 'b' }, { say: 'Done.' }] });
    const alone = await hostRepository(repository, { attended: false });
    const goal = await pursue(alone, 'Go.');
    assert.match(
      JSON.stringify(goal.problems),
      /inside the sandbox and passes outside it, so no change is to blame.*confineTests/,
    );
    assert.equal(repository.prompts('a').length, 1);
    await alone.close();

    const cadre = await hostRepository(repository);
    const id = await begin(cadre, 'More.');
    const request = await until('a request', () => [...cadre.mirror.requests.values()][0]);
    assert.match(request.detail, /Read-only file system/);
    await cadre.call('answer_request', { id: request.id, answer: 'always' });
    assert.equal((await cadre.call('await_goal', { goal: id })).verified, true);
    assert.equal(repository.prompts('b').length, 1);
  });

  it("keeps the sandbox under an untrusted folder's `ask`, which cannot open it", async () => {
    const repository = confinedRepository({
      '.cadre/config.yaml': 'permissions: { default: ask }\nsandbox: { allowWrite: [~/open], confineTests: false }\n',
    });
    repository.inHome('open/file', '');
    const cadre = await hostRepository(repository);
    await cadre.hire('a', [{ run: 'touch ~/open/x' }, { waitFor: 'end' }]);
    await cadre.call('answer_request', { id: (await cadre.request('a')).id, answer: 'once' });
    await repository.waiting('a', 'end');
    assert.deepEqual(fs.readdirSync(path.join(repository.env.HOME, 'open')), ['file']);
    assert.match(
      JSON.stringify(cadre.connection.controller.problems),
      /ignoring sandbox.allowWrite, sandbox.confineTests/,
    );
  });

  it('falls back on asking where there is no sandbox, and says how to get one', async () => {
    const repository = confinedRepository();
    const bin = path.join(repository.stage, 'bin');
    fs.mkdirSync(bin);
    for (const name of ['git', 'bash', 'cat', 'bwrap']) fs.symlinkSync(`/usr/bin/${name}`, path.join(bin, name));
    fs.writeFileSync(path.join(bin, 'apt-get'), '', { mode: 0o755 });
    const cadre = await hostRepository(repository, { environment: async () => ({ ...repository.env, PATH: bin }) });
    await cadre.hire('a', [{ write: 'a', text: 'a' }, { run: 'cat a && git status' }, { run: 'make' }]);
    assert.equal((await cadre.request('a')).action.command, 'make');
    const missing = {
      reason: 'The sandbox needs socat, which is not installed.',
      command: 'sudo apt-get install socat',
    };
    assert.deepEqual(cadre.agent('a').sandbox, { isConfined: false, ...missing });
    const { checks } = await cadre.call('check_setup', { ask: false });
    assert.equal(checks.find(({ id }) => id === 'sandbox').fix.command, missing.command);
  });
});
