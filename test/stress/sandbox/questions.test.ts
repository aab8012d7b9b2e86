import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { begin, plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { confinedRepository, localServer, visit } from '../../support/sandbox';
import { until } from '../../support/until';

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
});
