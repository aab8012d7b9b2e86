import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { plan, pursue } from '../../support/goals';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { confinedRepository, localServer, visit } from '../../support/sandbox';

describe('what the sandbox asks', function () {
  this.timeout(60_000);
  afterEach(closeHosts);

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
