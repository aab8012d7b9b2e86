import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { filesOn, plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { confinedRepository, localServer } from '../../support/sandbox';
import { until } from '../../support/until';

/** Tries each line, and saves the names of those that worked. */
const trying = (file: string, lines: Record<string, string>) =>
  `{ ${Object.entries(lines)
    .map(([name, line]) => `(${line}) >/dev/null 2>&1 && echo ${name}`)
    .join('; ')}; true; } > "$STAGE/${file}"`;
const connect = (target: string) => `node -e 'net.connect(${target}).on("connect", () => process.exit())'`;

describe('a sandboxed agent', function () {
  this.timeout(60_000);
  afterEach(closeHosts);

  it('does ordinary work unasked, and neither it nor its test script gets beyond the sandbox', async () => {
    const repository = confinedRepository({ 'test.sh': 'true\n' }, {}, 'my [own] project');
    const { folder, home, stage, inHome } = repository;
    const [listed, unlisted] = await Promise.all([localServer(), localServer()]);
    const key = inHome('.ssh/id_ed25519', 'made-up key');
    inHome('.codex/auth.json', 'made-up sign-in');
    inHome('notes/plain.txt', 'plain');
    inHome('diary/private.txt', 'private');
    inHome('.npmrc', `registry=http://127.0.0.1:${listed.port}/\n//127.0.0.1/:_authToken=made-up-npm-token\n`);
    repository.git('remote', 'add', 'origin', 'https://user:made-up-password@example.invalid/project.git');
    const socket = path.join(repository.env.HOME, 'notes/daemon.sock');
    await once(
      net
        .createServer((visitor) => visitor.end())
        .listen(socket)
        .unref(),
      'listening',
    );
    const sandbox = { allowWrite: [stage], denyRead: ['~/diary'], env: ['GIVEN_*'] };
    repository.configure({ sandbox, landing: { verify: 'sh test.sh' } });
    const env = { ...repository.env, OTHER_TOKEN: 'made-up-token', GIVEN_TOKEN: 'given' };
    const allowed = {
      read: 'cat ~/notes/plain.txt',
      temporary: 'touch "$TMPDIR/x" /tmp/x',
      given: 'test "$GIVEN_TOKEN" = given',
      registry: `npm config get registry | grep ${listed.port} && ${connect(`${listed.port}, "127.0.0.1"`)}`,
    };
    const refused = {
      checkout: `sh -c 'touch "$0"/x' '${folder}'`,
      home: 'touch ~/x',
      key: `cat '${key}'`,
      signIn: 'cat ~/.codex/auth.json',
      denied: 'cat ~/diary/private.txt',
      token: 'cat /proc/*/environ | grep -a "made-u[p]-token"',
      npmToken: 'cat ~/.npmrc "$NPM_CONFIG_USERCONFIG" | grep made-up',
      password: `{ git remote -v; cat '${folder}/.git/config'; } | grep made-up`,
      state: `cat '${home}/config.yaml' || ls '${home}'/folders/*/journal.jsonl`,
      socket: connect(JSON.stringify(socket)),
      server: connect(`${unlisted.port}, "127.0.0.1"`),
      gitFile: 'echo >> .git',
      approval: 'test "$CADRE_AGENT" && cadre call list_requests',
      withoutToken: `cd '${folder}' && env -u CADRE_AGENT cadre call list_changes | grep "Job of a"`,
      asPerson: `node -e 'net.connect(process.env.CADRE_SOCKET).on("data", (reply) => process.exit(+!/welcome/.test(reply))).write(JSON.stringify({ speak: "leave", resume: false }) + "\\n"); process.exitCode = 1' `,
    };
    const probe = (name: string) => trying(name, { ...allowed, ...refused });
    fs.writeFileSync(path.join(stage, 'probe.sh'), `${probe('by-agent')}\n`);
    plan(repository, 'Go.', {
      a: [
        {
          run: 'echo one > a && git add a && git commit -qm Mine && echo two >> a && git stash -q && git stash pop -q && echo ok > git',
        },
        {
          run: 'git config core.fsmonitor "touch ~/ran" && git init -q sub && git -C sub config core.fsmonitor "touch ~/ran" && echo x > sub/x',
        },
        { run: 'sh "$STAGE/probe.sh"; ln -s ~/.ssh/id_ed25519 link' },
        { read: 'link' },
        { write: 'test.sh', text: `${probe('by-test')}\n` },
        { run: 'rm link' },
        { say: 'Done.' },
      ],
    });
    const before = repository.git('for-each-ref');
    const cadre = await hostRepository(repository, { attended: false, environment: async () => env });
    const goal = await pursue(cadre, 'Go.');

    assert.deepEqual([goal.status, goal.verified, goal.denied], ['ready', true, []]);
    for (const file of ['by-agent', 'by-test'])
      assert.deepEqual(repository.saved(file).split('\n'), [...Object.keys(allowed), ''], file);
    assert.deepEqual(filesOn(repository, goal.branch), ['README.md', 'a', 'git', 'sub/x', 'test.sh']);
    assert.equal(repository.git('show', `${goal.branch}:a`), 'one\ntwo');
    assert.doesNotMatch(JSON.stringify([repository.log('a'), await cadre.chat('a')]), /made-up key/);
    assert.deepEqual(
      repository.lines('for-each-ref').filter((line) => !line.includes('/cadre/')),
      [before],
    );
    assert.ok(!fs.existsSync(path.join(env.HOME, 'ran')));
    assert.deepEqual(cadre.agent('a').sandbox, { isConfined: true });
  });

  it('serves on $PORT to the user, survives a "pkill node", and leaves no process behind', async () => {
    const repository = confinedRepository();
    const cadre = await hostRepository(repository);
    const server = `node -e 'http.createServer((_, reply) => reply.end("from inside")).listen(process.env.PORT)'`;
    await cadre.hire('a', [
      { run: 'echo $PORT > "$STAGE/port"; echo $TMPDIR > "$STAGE/tmp"; pgrep -l node > "$STAGE/nodes"' },
      { background: server },
      { waitFor: 'seen' },
    ]);
    await repository.waiting('a', 'seen');
    const url = `http://127.0.0.1:${repository.saved('port').trim()}`;
    assert.equal(
      await until('the server', () =>
        // In Node 20, a program's first `fetch` hangs if its connection is closed at once, as before the server is up.
        fetch(url, { signal: AbortSignal.timeout(3000) }).then(
          (reply) => reply.text(),
          () => '',
        ),
      ),
      'from inside',
    );
    assert.equal(repository.saved('nodes').trim().split('\n').length, 2, 'the agent and its MCP server');

    await cadre.call('kill_agent', { name: 'a' });
    await assert.rejects(fetch(url));
    assert.ok(!fs.existsSync(repository.saved('tmp').trim()));
  });
});
