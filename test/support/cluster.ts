import assert from 'node:assert/strict';
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { dump } from 'js-yaml';
import { freePort } from '../../src/changes/ports';
import { CLI, endCommands } from './cli';
import { closeHosts } from './host';
import { ownNetwork, tlsRelay } from './networks';
import { createRepository } from './repository';
import { scratchDir } from './scratch';
import { until } from './until';
import { createWorkspace } from './workspace';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
export type Runner = Awaited<ReturnType<Cluster['addRunner']>>;

const SYSTEM_PATH = `${path.dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin:/sbin`;

const accepts = (port: number) =>
  new Promise<boolean>((resolve) => {
    const socket = net.connect(port, '127.0.0.1', () => (socket.destroy(), resolve(true)));
    socket.on('error', () => resolve(false));
  });

async function end(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL') {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, 'exit');
}

/**
 * A real Temporal server and a git remote. With `apart`, each runner has a network namespace of its own, reaches the server
 * through mutual TLS and the remote through `git daemon`, and sees no folder of a controller's. That needs a test whose own
 * network is private.
 */
export async function startCluster({ apart = false, serverSettings = [] } = {}) {
  const root = scratchDir();
  const env = { PATH: SYSTEM_PATH, HOME: root, TEMPORAL_VERSION_CHECK_DISABLED: '1' };
  const [port, gitPort] = [await freePort(() => false), await freePort(() => false)];
  const [exchange, database] = [path.join(root, 'exchange.git'), path.join(root, 'temporal.db')];
  const git = (...args: string[]) => execFileSync('git', args, { cwd: exchange, env, maxBuffer: 2 ** 30 }).toString();
  execFileSync('git', ['init', '-q', '--bare', exchange], { env });
  const temporal = process.env.CADRE_TEST_TEMPORAL;
  assert.ok(temporal, 'CADRE_TEST_TEMPORAL is not set. Run this test with "npm test".');

  let server: ChildProcess;
  async function startServer() {
    const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port)];
    for (const setting of ['frontend.enableServerVersionCheck=false', ...serverSettings])
      args.push('--dynamic-config-value', setting);
    server = spawn(temporal, [...args, '--db-filename', database, '--log-level', 'never'], {
      env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    let said = '';
    server.stdout.on('data', (text) => (said += text));
    await until(
      'the Temporal server to start',
      () => (assert.equal(server.exitCode, null, said), said.includes(`:${port}`)),
    );
  }
  let daemon: ChildProcess | undefined;
  async function startGit() {
    const program = path.join(git('--exec-path').trim(), 'git-daemon');
    const args = ['--reuseaddr', '--export-all', '--enable=receive-pack', '--max-connections=0', `--base-path=${root}`];
    daemon = spawn(program, [...args, `--port=${gitPort}`], { env, stdio: 'ignore' });
    await until('git daemon to start', () => accepts(gitPort));
  }
  await Promise.all([startServer(), apart && startGit()]);
  const relay = apart ? await tlsRelay(port) : undefined;

  /** Every runner's scripted agent takes its steps from here, as real agents would from one model. */
  const model = createWorkspace();
  const hidden = [root];
  const runners = new Set<ChildProcess>();
  const logs = new Map<string, () => string>();
  let queues = 0;
  const gitAt = (host: string) => (apart ? `git://${host}:${gitPort}/exchange.git` : exchange);

  const ask = (...args: string[]) =>
    JSON.parse(
      execFileSync(temporal, ['workflow', ...args, '--address', `127.0.0.1:${port}`, '-o', 'json'], { env }).toString(),
    );

  const cluster = {
    model,
    relay,
    git,
    remote: { address: `127.0.0.1:${port}`, gitRemote: gitAt('127.0.0.1'), taskQueue: 'cadre' },
    logs: () => [...logs].map(([name, said]) => `The runner ${name} said:\n${said()}`).join('\n'),
    startServer,
    serverPid: () => server.pid,
    killServer: () => end(server),
    startGit,
    killGit: () => end(daemon),
    refs: () => git('for-each-ref', '--format=%(refname)').split('\n').filter(Boolean),
    noRefsLeft: () => until('the refs to be removed', () => cluster.refs().length === 0),
    /** Every object that was ever pushed, and all that the server has stored. */
    everything: () => ({
      git: git('cat-file', '--batch-all-objects', '--batch'),
      temporal: ['', '-wal']
        .map((ending) => (fs.existsSync(database + ending) ? fs.readFileSync(database + ending, 'latin1') : ''))
        .join(),
    }),
    workflows: () => ask('list').filter(({ taskQueue }) => taskQueue === cluster.remote.taskQueue),
    activityOf: ({ execution }) => ask('describe', '--workflow-id', execution.workflowId).pendingActivities[0],

    /** A controller's repository, with settings that lead here. */
    repository(files: Record<string, string> = {}, settings = {}) {
      const repository = createRepository(files, { remote: cluster.remote, ...settings });
      hidden.push(repository.env.HOME);
      return repository;
    },

    /** Starts `cadre runner` with a home of its own, and waits until it takes work. */
    async addRunner(name: string, { slots = 1, settings = {}, variables = {}, args = [], cli = CLI, ports = [] } = {}) {
      const home = variables.HOME ?? scratchDir();
      const network = apart ? ownNetwork(hidden, ports) : undefined;
      const remote = network
        ? {
            ...cluster.remote,
            ...relay.client,
            address: `${network.gateway}:${relay.port}`,
            gitRemote: gitAt(network.gateway),
          }
        : cluster.remote;
      const scripted = { ...model.backend, sandbox: { allowWrite: [model.stage] } };
      const own = typeof settings === 'function' ? settings(remote) : settings;
      fs.mkdirSync(path.join(home, '.cadre'), { recursive: true });
      fs.writeFileSync(
        path.join(home, '.cadre/config.yaml'),
        dump({ remote, backends: { scripted }, ...own }, { noRefs: true }),
      );
      const [command, ...words] = [
        ...(network?.prefix ?? []),
        process.execPath,
        cli,
        'runner',
        '--slots',
        String(slots),
        '--name',
        name,
        ...args,
      ];
      const child = spawn(command, words, { cwd: home, env: { PATH: SYSTEM_PATH, HOME: home, ...variables } });
      runners.add(child);
      let said = '';
      for (const pipe of [child.stdout, child.stderr]) pipe.on('data', (text) => (said += text));
      logs.set(name, () => said);
      const exited = once(child, 'exit').then(([code]) => code);
      await network?.connect(child);
      await until(
        `the runner ${name} to start`,
        () => (assert.equal(child.exitCode, null, said), said.includes('takes work')),
      );
      return { name, home, child, exited, network, said: () => said, kill: () => end(child) };
    },

    /** Ends the runners, and gives the next test a task queue of its own. */
    async reset() {
      await Promise.all([...runners].map((child) => end(child)));
      runners.clear();
      logs.clear();
      for (const ref of cluster.refs()) git('update-ref', '-d', ref);
      cluster.remote = { ...cluster.remote, taskQueue: `cadre-${++queues}` };
    },

    async stop() {
      await Promise.all([...runners, server, ...(daemon ? [daemon] : [])].map((child) => end(child)));
      relay?.close();
    },
  };
  return cluster;
}

/** Gives each test of a suite the cluster, with no runner yet and a task queue of its own. */
export function withCluster(options = { apart: true }) {
  const shared = {} as { cluster: Cluster };
  before(async () => (shared.cluster = await startCluster(options)));
  afterEach(async function () {
    if (this.currentTest.state === 'failed') console.log(shared.cluster.logs());
    await Promise.all([endCommands(), closeHosts()]);
    await shared.cluster.reset();
  });
  after(() => shared.cluster.stop());
  return shared;
}

/** Shell lines that note each start on a runner, with its process id, and then wait until the test lets them go on. */
export function gates({ model: { stage } }: Cluster) {
  const folder = fs.mkdtempSync(path.join(stage, 'gates-'));
  const starts = (name: string) => {
    const file = path.join(folder, name);
    const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => line.split(' ')).map(([runner, pid]) => ({ runner, pid: Number(pid) }));
  };
  return {
    starts,
    line: (name: string) =>
      `echo $CADRE_RUNNER $$ >> ${folder}/${name}; until [ -e ${folder}/open -o -e ${folder}/open-$CADRE_RUNNER ]; do sleep 0.1; done`,
    started: (name: string, count = 1) => until(`start ${count} of ${name}`, () => starts(name)[count - 1]),
    /** On that runner, or on all. */
    open: (runner?: string) => fs.writeFileSync(path.join(folder, runner ? `open-${runner}` : 'open'), ''),
  };
}
