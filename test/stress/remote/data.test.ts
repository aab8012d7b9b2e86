import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { withCluster } from '../../support/cluster';
import { hostRepository } from '../../support/landing';
import { teamOf } from '../../support/repository';
import { scratchDir } from '../../support/scratch';

const secret = () => randomBytes(12).toString('hex');
const remotely = (lines: Parameters<typeof teamOf>[0], more = {}) => teamOf(lines, { runOn: 'remote', ...more });

describe('what travels to and from a runner', function () {
  this.timeout(120_000);
  const shared = withCluster();

  function assertNowhere(secrets: string[], control: string) {
    const { git, temporal } = shared.cluster.everything();
    assert.ok(temporal.includes(control), 'The search must be able to find what Temporal has stored.');
    for (const each of secrets) assert.deepEqual([git.includes(each), temporal.includes(each)], [false, false], each);
  }

  it('holds no key and no .env of either machine', async () => {
    const { cluster } = shared;
    const [ourFile, ourVariable, theirFile, theirVariable] = [secret(), secret(), secret(), secret()];
    const shaped = `ghp_${secret()}`;
    const repository = cluster.repository(
      { '.gitignore': '.env\n' },
      { landing: { verify: 'cat .env; env', verifyOn: 'remote' } },
    );
    repository.write('.env', `DB_PASSWORD=${ourFile}\nOURS=only-in-our-file\n`);
    const files = scratchDir();
    fs.writeFileSync(path.join(files, '.env'), `DB_PASSWORD=${theirFile}\n`);
    await cluster.addRunner('far', { variables: { VENDOR_API_KEY: theirVariable }, args: ['--copy-from', files] });
    const window = await hostRepository(repository, {
      environment: async () => ({ ...repository.env, OUR_TOKEN: ourVariable }),
    });

    const halves = 'printf %s "$VENDOR_API_KEY" | cut -c-9 | tr -d "\\n"; sleep 1; echo "$VENDOR_API_KEY" | cut -c10-';
    const line = `cat .env; ${halves}; echo "${ourFile} ${ourVariable} ${shaped}"; git add -f .env; echo fine > fine.txt`;
    const { tasks } = await (await window.run(remotely({ tell: { run: line, commitMessage: 'Tell' } }))).ended();
    assert.equal(tasks[0].output, 'DB_PASSWORD=[redacted]\n[redacted]\n[redacted] [redacted] [redacted]\n');
    assert.deepEqual(repository.lines('ls-files'), ['.gitignore', 'README.md', 'fine.txt']);
    assertNowhere(
      [ourFile, ourVariable, theirFile, theirVariable, theirVariable.slice(9), shaped, 'only-in-our-file'],
      'DB_PASSWORD=[redacted]',
    );
  });

  it("keeps a file with the runner's secret on the runner, and brings back the rest", async () => {
    const { cluster } = shared;
    const key = secret();
    const repository = cluster.repository();
    const far = await cluster.addRunner('far', { variables: { VENDOR_API_KEY: key } });
    const window = await hostRepository(repository);
    const { tasks } = await (
      await window.run(remotely({ leak: 'echo $VENDOR_API_KEY > key.txt; echo fine > fine.txt' }))
    ).ended();
    const [, kept] = /key.txt has the value of the variable VENDOR_API_KEY. That stays in (\S+)/.exec(tasks[0].error);
    assert.ok(kept.startsWith(far.home));
    assert.equal(fs.readFileSync(path.join(kept, 'key.txt'), 'utf8'), `${key}\n`);
    assert.deepEqual(fs.readdirSync(repository.worktrees()[0].split(' ')[0]).sort(), ['.git', 'README.md', 'fine.txt']);
    assertNowhere([key], 'fine.txt');
  });

  it('verifies a change that adds a secret here, and sends no backend or command that has one', async () => {
    const { cluster } = shared;
    const [added, inBackend, inLine] = [`ghp_${secret()}`, secret(), `ghp_${secret()}`];
    const repository = cluster.repository({}, { landing: { verify: 'echo checked', verifyOn: 'remote' } });
    await cluster.addRunner('far');
    const window = await hostRepository(repository, { attended: false });
    const run = async (team: object) => (await (await window.run(team)).ended()).tasks[0];

    const backend = { kind: 'process', command: 'true', input: 'none', env: { SERVICE_TOKEN: inBackend } };
    assert.match(
      (await run(remotely({ t: 'true' }, { agents: [{ name: 'by-t', backend }] }))).error,
      /has a secret in its definition/,
    );
    assert.match((await run(remotely({ t: 'true' }, { setup: `echo ${inLine}` }))).error, /line has a secret in it/);
    await run(teamOf({ add: { run: `printf ghp_%s ${added.slice(4)} > key.txt`, commitMessage: 'Add' } }));
    const { id, flags } = await window.changeOf('add');
    assert.match(flags.join(), /adds a secret/);
    await window.call('land_change', { change: id });
    assert.equal((await window.reaches('add', 'landed')).verified, true);
    assertNowhere([added, inBackend, inLine], 'echo checked');
  });

  it('carries a long prompt, a long output and a large file, each whole', async () => {
    const { cluster } = shared;
    const repository = cluster.repository();
    await cluster.addRunner('far');
    const window = await hostRepository(repository);
    const script = 'wc -c > size; head -c 6000000 /dev/urandom > blob; cksum < blob > sum; seq 1000000';
    const agents = [{ name: 'big', backend: { kind: 'process', command: 'sh', args: ['-c', script] } }];
    const description = `Long.\n${'word '.repeat(100_000)}`;
    const { tasks } = await (
      await window.run({ runOn: 'remote', land: 'auto', agents, tasks: [{ id: 't', description }] })
    ).ended();

    assert.ok(Number(repository.read('size')) >= description.trim().length);
    assert.match(repository.read('sum'), / 6000000\n/);
    assert.equal(fs.statSync(path.join(repository.folder, 'blob')).size, 6_000_000);
    const numbers = Array.from({ length: 1_000_000 }, (_, at) => `${at + 1}\n`).join('');
    assert.ok(fs.readFileSync(tasks[0].outputFile, 'utf8') === numbers);
    await cluster.noRefsLeft();
  });

  it('installs once on the runner and never here, and keeps the ignored files that a task writes', async () => {
    const { cluster } = shared;
    const log = path.join(cluster.model.stage, 'installs');
    const landing = {
      setup: `echo $HOME >> ${log}; mkdir node_modules; cp lock node_modules`,
      setupInputs: ['lock'],
      verify: 'cmp lock node_modules/lock',
      verifyOn: 'remote',
    };
    const repository = cluster.repository({ lock: '1\n', '.gitignore': 'node_modules\n*.log\n' }, { landing });
    const far = await cluster.addRunner('far', { slots: 3 });
    const window = await hostRepository(repository);
    const team = remotely({ a: 'cp node_modules/lock a; echo noted > run.log', b: 'cp node_modules/lock b' });
    const { warnings } = await (await window.run(team)).ended();

    assert.deepEqual(
      [repository.read('a'), repository.read('b'), fs.readFileSync(log, 'utf8')],
      ['1\n', '1\n', `${far.home}\n`],
    );
    const [, kept] =
      /On the runner far, 1 file that git does not commit \(run.log\) is kept for seven days in (\S+)\./.exec(
        warnings.join(),
      );
    assert.equal(fs.readFileSync(path.join(kept, 'run.log'), 'utf8'), 'noted\n');
  });

  it('lands 64 changes whose files arrive while the worktrees of others are being made', async () => {
    const { cluster } = shared;
    const repository = cluster.repository();
    await Promise.all(['a', 'b'].map((name) => cluster.addRunner(name, { slots: 8 })));
    const lines = Array.from({ length: 64 }, (_, at) => [`t${at}`, `touch t${at}`]);
    const team = remotely(Object.fromEntries(lines), { maxConcurrency: 64 });
    const { tasks } = await (await (await hostRepository(repository)).run(team)).ended();
    assert.deepEqual(
      tasks.flatMap(({ error }) => error ?? []),
      [],
    );
    assert.equal(repository.history().length, 65);
    await cluster.noRefsLeft();
  });

  it('works in a folder below the root of its repository', async () => {
    const { cluster } = shared;
    const repository = cluster.repository({ 'app/here.txt': 'Here.\n' });
    await cluster.addRunner('far');
    const window = await hostRepository({ ...repository, folder: path.join(repository.folder, 'app') });
    await (await window.run(remotely({ copy: 'cp here.txt there.txt' }, { verify: 'test -e here.txt' }))).ended();
    assert.equal(repository.read('app/there.txt'), 'Here.\n');
  });

  it('does not push the history again once the refs of earlier jobs are gone', async () => {
    const { cluster } = shared;
    const repository = cluster.repository({ large: randomBytes(2_000_000).toString('hex') });
    await cluster.addRunner('far');
    // Each push then stays a pack of its own, whatever the remote has already.
    cluster.git('config', 'receive.unpackLimit', '1');
    const window = await hostRepository(repository);
    await (await window.run(remotely({ first: 'touch first' }))).ended();
    await cluster.noRefsLeft();
    const kilobytes = () => Number(/size-pack: (\d+)/.exec(cluster.git('count-objects', '-v'))[1]);
    const size = kilobytes();
    repository.commit({ small: 'Small.\n' });
    await (await window.run(remotely({ second: 'touch second' }))).ended();
    assert.ok(repository.has('second') && size > 1000 && kilobytes() - size < 100);
  });
});
