import assert from 'node:assert/strict';
import fs from 'node:fs';
import http2 from 'node:http2';
import { once } from 'node:events';
import path from 'node:path';
import { dump } from 'js-yaml';
import { version } from '../../../package.json';
import { cadre, CLI, start } from '../../support/cli';
import { withCluster } from '../../support/cluster';
import { hostRepository } from '../../support/landing';
import { makeCertificates } from '../../support/networks';
import { teamOf } from '../../support/repository';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';

/** A copy of the build that claims another version. Without `withWorker`, it lacks Temporal's worker, as the npm package does. */
function otherBuild(claimed: string, { withWorker = true } = {}) {
  const [root, copy] = [path.resolve(CLI, '../..'), scratchDir()];
  fs.cpSync(path.join(root, 'dist'), path.join(copy, 'dist'), {
    recursive: true,
    filter: (file) => !/\.map$|types$|pages$/.test(file),
  });
  if (withWorker) fs.symlinkSync(path.join(root, 'node_modules'), path.join(copy, 'node_modules'));
  const files = fs
    .readdirSync(path.join(copy, 'dist'))
    .filter((name) => /^part-.*\.js$/.test(name))
    .map((name) => path.join(copy, 'dist', name))
    .filter((file) => fs.readFileSync(file, 'utf8').includes(`"${version}"`));
  assert.equal(files.length, 1, 'one part of the build holds the version');
  fs.writeFileSync(files[0], fs.readFileSync(files[0], 'utf8').replace(`"${version}"`, `"${claimed}"`));
  return path.join(copy, 'dist/cli.js');
}

describe('a set-up of runners that does not work', function () {
  this.timeout(120_000);
  const shared = withCluster();

  function withTeam(remote = {}, team = teamOf({ t: 'echo $CADRE_RUNNER' }, { runOn: 'remote' })) {
    const repository = shared.cluster.repository(
      { 'team.yaml': dump(team) },
      { remote: { ...shared.cluster.remote, ...remote } },
    );
    return repository;
  }

  const broken: [string, () => object, RegExp, string][] = [
    [
      'no server',
      () => ({ address: '127.0.0.1:9' }),
      /cannot reach the Temporal server at 127.0.0.1:9 \(.*ECONNREFUSED.*\)\.\s+(Fix: )?Start it, or correct remote.address/,
      'temporal',
    ],
    ['no such namespace', () => ({ namespace: 'other' }), /has no namespace "other"\.\s+(Fix: )?Create it/, 'temporal'],
    [
      'no git remote',
      () => ({ gitRemote: 'git://127.0.0.1:9/none.git' }),
      /cannot push to the git remote git:\S+ \(.*\)\.\s+(Fix: )?Check that the repository exists/,
      'git-remote',
    ],
    [
      'no key',
      () => ({ apiKeyEnv: 'TEMPORAL_API_KEY' }),
      /The variable TEMPORAL_API_KEY, which remote.apiKeyEnv names, is not set/,
      'temporal',
    ],
    [
      'a certificate of an unknown authority',
      () => ({ ...shared.cluster.relay.client, caFile: '', address: `127.0.0.1:${shared.cluster.relay.port}` }),
      /certificate.*check remote.caFile/s,
      'temporal',
    ],
    [
      'no client certificate',
      () => ({
        ...shared.cluster.relay.client,
        certFile: '',
        keyFile: '',
        address: `127.0.0.1:${shared.cluster.relay.port}`,
      }),
      /remote.certFile/,
      'temporal',
    ],
  ];
  for (const [what, remote, message, id] of broken) {
    it(`is named with its fix by a run, a runner and the doctor: ${what}`, async () => {
      const repository = withTeam(remote());
      const run = await cadre(repository, 'run', 'team.yaml');
      assert.equal(run.code, 1);
      assert.match(run.stdout + run.stderr, message);
      const runner = await cadre(repository, 'runner');
      assert.equal(runner.code, 2);
      assert.match(runner.stderr, message);
      const { checks } = JSON.parse((await cadre(repository, 'doctor', '--json', '--quick')).stdout);
      const { state, detail, fix } = checks.find((check) => check.id === id);
      assert.equal(state, 'missing');
      assert.match(`${detail} ${fix.text}`, message);
    });
  }

  it('uses TLS for an address that is not loopback, and says so if the server has none', async () => {
    const refused = shared.cluster.addRunner('plain', {
      settings: ({ address, gitRemote }) => ({
        remote: { address: address.replace(/\d+$/, new URL(gitRemote).port), gitRemote },
      }),
    });
    await assert.rejects(refused, /Cadre uses TLS for this address/);
  });

  it('signs in with an API key, which no agent gets', async () => {
    const { cluster } = shared;
    const { server: own, client } = makeCertificates();
    const key = 'a-key-for-temporal-cloud';
    const upstream = http2.connect(`http://${cluster.remote.address}`);
    const gateway = http2.createSecureServer(own).on('stream', (stream, headers) => {
      stream.on('error', () => undefined);
      if (headers.authorization !== `Bearer ${key}`)
        return stream.respond(
          { 'content-type': 'application/grpc', 'grpc-status': '16', 'grpc-message': 'Bad key' },
          { endStream: true },
        );
      const inner = stream.pipe(upstream.request(headers)).on('error', () => stream.destroy());
      stream.on('close', () => inner.close(http2.constants.NGHTTP2_CANCEL));
      inner.on('response', (response) => {
        if (stream.destroyed) return;
        stream.respond(response, { waitForTrailers: true, endStream: 'grpc-status' in response });
        let trailers = {};
        inner
          .on('trailers', (sent) => (trailers = sent))
          .pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
      });
    });
    await once(gateway.listen(0), 'listening');
    try {
      const { port } = gateway.address();
      const remote = { ...client, certFile: '', keyFile: '', apiKeyEnv: 'TEMPORAL_API_KEY' };
      const repository = withTeam(
        { ...remote, address: `127.0.0.1:${port}` },
        teamOf({ t: 'echo "key: $TEMPORAL_API_KEY."' }, { runOn: 'remote' }),
      );
      const withKey = (value: string) => ({ ...repository, env: { ...repository.env, TEMPORAL_API_KEY: value } });
      const settings = (usual) => ({ remote: { ...usual, ...remote, address: usual.address.replace(/\d+$/, port) } });
      await cluster.addRunner('far', { settings, variables: { TEMPORAL_API_KEY: key } });
      assert.equal(JSON.parse((await cadre(withKey(key), 'run', 'team.yaml', '--json')).stdout).output, 'key: .\n');
      const { stdout, stderr } = await cadre(withKey('wrong'), 'run', 'team.yaml');
      assert.match(stdout + stderr, /has refused this machine \(Bad key\). Check the key/);
    } finally {
      upstream.destroy();
      gateway.close();
    }
  });

  it('waits past a runner of another version, and says so', async () => {
    const { cluster } = shared;
    const run = start(withTeam(), 'run', 'team.yaml', '--json');
    await cluster.addRunner('old', { cli: otherBuild('0.0.9') });
    await until('word of the versions', () =>
      run.output.stderr.includes(`The runner old has Cadre 0.0.9, and this is Cadre ${version}. Install the same`),
    );
    await cluster.addRunner('new');
    assert.equal(JSON.parse((await run.done).stdout).output, 'new\n');
  });

  it("says how to install Temporal's worker", async () => {
    const cli = otherBuild(version, { withWorker: false });
    await assert.rejects(shared.cluster.addRunner('bare', { cli }), /npm install --global @temporalio\/worker@\d/);
  });

  it('gives work only to a runner that has its backend or its program', async () => {
    const { cluster } = shared;
    const bin = scratchDir();
    fs.writeFileSync(path.join(bin, 'rare'), '#!/bin/sh\necho rare on $CADRE_RUNNER\n', { mode: 0o755 });
    const named = { kind: 'process', command: 'sh', args: ['-c', 'echo named on $CADRE_RUNNER'], input: 'none' };
    const repository = cluster.repository({}, { backends: { named } });
    await cluster.addRunner('plain', { slots: 2 });
    const window = await hostRepository(repository);
    const teamWith = (backend: unknown) => ({
      runOn: 'remote',
      agents: [{ name: 'a', backend }],
      tasks: [{ id: 't', description: 'Go.' }],
    });
    const rare = teamWith({ kind: 'process', command: 'rare', input: 'none' });
    assert.match((await (await window.run(rare)).ended()).tasks[0].error, /On the runner plain: "rare" was not found/);

    const waiting = await window.run(teamWith('named'));
    await until('word of the backend', () =>
      window.mirror.problems.some(({ message }) => message.startsWith('No runner has the backend "named"')),
    );
    await cluster.addRunner('special', {
      settings: { backends: { named } },
      variables: { PATH: `${bin}:/usr/bin:/bin:/usr/sbin` },
    });
    assert.equal((await waiting.ended()).output, 'named on special\n');
    await until('both to be listed', () => window.mirror.overview.remote.runners.length === 2);
    assert.equal((await (await window.run(rare)).ended()).output, 'rare on special\n');
  });

  it('blocks a change that cannot be verified on a runner, and blames no author', async () => {
    const remote = { ...shared.cluster.remote, gitRemote: 'git://127.0.0.1:9/none.git' };
    const repository = shared.cluster.repository({}, { remote, landing: { verify: 'true', verifyOn: 'remote' } });
    const window = await hostRepository(repository, { attended: false });
    const { tasks } = await (await window.run(teamOf({ t: { run: 'touch new', maxRetries: 2 } }))).ended();
    assert.deepEqual([tasks[0].attempts, tasks[0].landing], [1, 'blocked']);
    assert.match(tasks[0].error, /cannot be verified on a runner. Cadre cannot push to the git remote/);
  });
});
