import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { freePort } from '../../../src/changes/ports';
import { until } from '../../support/until';
import { openFront, PEOPLE, type Person, type TestForge, type TestRepository } from './forge';

const NOBODY = 65534;

export type TestGitea = Awaited<ReturnType<typeof startGitea>>;

/** A real Gitea, with SQLite. Its lists have three items to a page. */
export async function startGitea() {
  const port = await freePort(() => false);
  const front = await openFront(async ({ method, url, headers, body }) => {
    const [response] = await once(
      http.request({ port, host: '127.0.0.1', method, path: url, headers }).end(body),
      'response',
    );
    return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
  });
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-gitea-'));
  const [program, settings] = [path.join(home, 'gitea'), path.join(home, 'app.ini')];
  fs.copyFileSync(path.join(process.env.CADRE_TEST_FORGE_TOOLS, 'gitea'), program);
  fs.writeFileSync(
    settings,
    [
      ...[
        `WORK_PATH = ${home}`,
        '[server]',
        'HTTP_ADDR = 127.0.0.1',
        `HTTP_PORT = ${port}`,
        `ROOT_URL = ${front.url}/`,
      ],
      ...['DISABLE_SSH = true', 'OFFLINE_MODE = true', 'LFS_START_SERVER = true', '[database]', 'DB_TYPE = sqlite3'],
      ...['SQLITE_JOURNAL_MODE = WAL', 'SQLITE_TIMEOUT = 20000', '[security]', 'INSTALL_LOCK = true'],
      ...['[api]', 'MAX_RESPONSE_ITEMS = 3', '[cron.update_checker]', 'ENABLED = false', '[log]', 'LEVEL = Error'],
    ].join('\n'),
  );
  // Gitea does not run as root. A developer is root only in the tests' own user namespace, and becomes an ordinary user again.
  const isRoot = process.getuid() === 0;
  const isRealRoot = isRoot && fs.readFileSync('/proc/self/uid_map', 'utf8').includes('4294967295');
  if (isRealRoot) for (const file of [home, settings]) fs.chownSync(file, NOBODY, NOBODY);
  const prefix = isRoot && !isRealRoot ? ['unshare', `--map-user=${NOBODY}`] : [];
  const [command, ...first] = [...prefix, program, '--config', settings];
  const env = { PATH: '/usr/bin:/bin', HOME: home, USER: 'nobody' };
  const options = { cwd: home, env, ...(isRealRoot && { uid: NOBODY, gid: NOBODY }) };
  const admin = async (...args: string[]) => (await promisify(execFile)(command, [...first, ...args], options)).stdout;

  await admin('migrate');
  const tokens = {} as Record<Person, string>;
  for (const name of PEOPLE) {
    const account = ['--username', name, '--email', `${name}@example.invalid`, '--password', randomUUID()];
    const said = await admin(
      'admin',
      'user',
      'create',
      ...account,
      '--must-change-password=false',
      '--admin=false',
      '--access-token',
    );
    tokens[name] = /\b[0-9a-f]{40}\b/.exec(said)[0];
  }
  const server = spawn(command, [...first, 'web'], { ...options, stdio: ['ignore', 'ignore', 'inherit'] });
  const direct = `http://127.0.0.1:${port}`;
  await until('Gitea to start', () =>
    fetch(`${direct}/api/v1/version`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );

  async function post(url: string, method: string, headers: object, body?: object) {
    const response = await fetch(url, {
      method,
      headers: { ...headers, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${url}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }
  const api = (as: Person, route: string, body?: object) => {
    const [method, place] = route.split(' ');
    return post(`${direct}/api/v1${place}`, method, { authorization: `token ${tokens[as]}` }, body);
  };
  async function all(place: string) {
    const found = [];
    for (let page = 1, more; (more = await api('owner', `GET ${place}page=${page}`)).length > 0; page++)
      found.push(...more);
    return found;
  }

  async function createRepository(name: string): Promise<TestRepository> {
    const root = `/repos/owner/${name}`;
    await api('owner', 'POST /user/repos', { name, default_branch: 'main' });
    for (const writer of ['dev', 'reviewer'])
      await api('owner', `PUT ${root}/collaborators/${writer}`, { permission: 'write' });
    // The test is the runner of Gitea Actions: it takes the jobs, and says how they have ended.
    const service = `${direct}/api/actions/runner.v1.RunnerService`;
    const { token } = await api('owner', `POST ${root}/actions/runners/registration-token`);
    const { runner } = await post(`${service}/Register`, 'POST', {}, { name, token, labels: ['test'] });
    const asRunner = (call: string, body: object) =>
      post(`${service}/${call}`, 'POST', { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token }, body);
    return {
      url: `${front.url}/owner/${name}`,
      openIssue: async (as, title, body) => (await api(as, `POST ${root}/issues`, { title, body })).number,
      isOpen: async (issue) => (await api('owner', `GET ${root}/issues/${issue}`)).state === 'open',
      pulls: async () =>
        (await all(`${root}/pulls?state=all&`)).map(({ number, title, body, head, base }) => ({
          ...{ number, title, body, head: head.sha, base: base.ref, source: head.repo.full_name },
        })),
      async check(commit, log) {
        const { id } = await until(`a job for ${commit}`, async () => {
          const { task } = await asRunner('FetchTask', {});
          return task?.context.sha === commit && task;
        });
        const time = new Date().toISOString();
        const rows = (log ?? 'All is well.').split('\n').map((content) => ({ time, content }));
        await asRunner('UpdateLog', { taskId: id, index: 0, rows, noMore: true });
        await asRunner('UpdateTask', {
          state: { id, stoppedAt: time, result: log === undefined ? 'RESULT_SUCCESS' : 'RESULT_FAILURE' },
        });
      },
      comment: (as, number, body) => api(as, `POST ${root}/issues/${number}/comments`, { body }),
      remark: (as, number, file, line, body) =>
        api(as, `POST ${root}/pulls/${number}/reviews`, {
          event: 'COMMENT',
          comments: [{ path: file, new_position: line, body }],
        }),
      approve: (as, number) =>
        api(as, `POST ${root}/pulls/${number}/reviews`, { event: 'APPROVED', body: 'Fine by me.' }),
      async comments(number) {
        const found = await api('owner', `GET ${root}/issues/${number}/comments`);
        for (const { id, state } of await all(`${root}/pulls/${number}/reviews?`))
          if (state !== 'PENDING')
            found.push(...(await api('owner', `GET ${root}/pulls/${number}/reviews/${id}/comments`)));
        return found.map(({ user, body, path: file, position }) => ({
          ...{ author: user.login, text: body, thread: file && `${file}:${position}` },
        }));
      },
      async merge(number) {
        await until(
          'Gitea to find that it can be merged',
          async () => (await api('owner', `GET ${root}/pulls/${number}`)).mergeable,
        );
        await api('owner', `POST ${root}/pulls/${number}/merge`, { Do: 'squash' });
      },
      setState: (number, state) => api('owner', `PATCH ${root}/pulls/${number}`, { state }),
      async fork(as) {
        await api('owner', `DELETE ${root}/collaborators/${as}`);
        return (await api(as, `POST ${root}/forks`, {})).html_url;
      },
    };
  }

  const workflow =
    'name: CI\non: pull_request\njobs:\n  lint:\n    runs-on: test\n    steps:\n      - run: make lint\n';
  return {
    ...{
      kind: 'gitea' as const,
      front,
      tokens,
      api,
      createRepository,
      workflow: { '.gitea/workflows/ci.yml': workflow },
    },
    async stop() {
      await front.close();
      server.kill('SIGKILL');
      await once(server, 'exit');
      fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  } satisfies TestForge & { api: unknown };
}
