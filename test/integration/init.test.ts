import { spawn as spawnPty } from '@lydell/node-pty';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, CLI, endCommands, start } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { attempt, hostRepository } from '../support/landing';
import { allGone } from '../support/processes';
import { createRepository, teamOf } from '../support/repository';
import { until } from '../support/until';

const FILE = '.cadre/config.yaml';
/** CI runs two scripts, of which the second passes. */
const PROJECT = {
  '.github/workflows/ci.yml': 'jobs: { a: { steps: [{ run: sh old/test.sh }, { run: sh test.sh }] } }',
  'old/test.sh': 'echo Outdated; exit 1',
  'test.sh': 'touch ran',
};

describe('cadre init', () => {
  afterEach(() => Promise.all([endCommands(), closeHosts()]));

  it('only proposes until the user agrees, and then saves the first candidate that passes on the last commit', async () => {
    const repository = createRepository(PROJECT);
    repository.write('Makefile', 'test:\n');
    const proposed = await cadre(repository, 'init');
    assert.match(proposed.stdout, /sh old\/test.sh +\(from .github\/workflows\/ci.yml\)[^]*sh test.sh[^]*--yes/);
    assert.deepEqual([proposed.code, repository.has(FILE), proposed.stdout.includes('make')], [0, false, false]);

    const { code, stdout, stderr } = await cadre(repository, 'init', '--yes', '--json');
    const { status, verify, trials } = JSON.parse(stdout);
    assert.deepEqual([code, status, verify, trials.length], [0, 'saved', 'sh test.sh', 2], stderr);
    assert.equal(repository.read(FILE), 'landing:\n  verify: sh test.sh\n');
    assert.deepEqual([repository.has('ran'), repository.worktrees()], [false, []]);
  });

  it('shows the evidence and saves nothing if the lines that are set fail', async () => {
    const text = 'landing: { verify: sh old/test.sh }\n';
    const repository = createRepository({ ...PROJECT, [FILE]: text });
    const hosted = await host(repository);
    const { code, stderr } = await cadre(repository, 'init', '--yes');
    assert.match(stderr, /Outdated[^]*nothing was saved/);
    assert.deepEqual([code, repository.read(FILE)], [1, text]);
    assert.deepEqual(await hosted.call('get_setup_offer', {}), { due: true });
  });

  it("approves a clone's two lines and nothing else, until one is edited or the approval is revoked", async () => {
    const text = 'permissions: { allow: [rm *] }\nlanding: { setup: touch a, verify: test -e a, land: auto }\n';
    const repository = createRepository({ [FILE]: text });
    const { call, connection } = await host(repository);
    const warning = () => (connection.controller.settings.refresh(), connection.controller.problems[0].message);
    assert.match(warning(), /landing.setup, landing.verify, landing.land.*"cadre init"/);
    await call('set_up_folder', { setup: 'touch a', verify: 'test -e a' });
    assert.match(warning(), /ignoring landing.land, permissions.allow until .* "cadre trust"\.$/);
    assert.deepEqual([repository.read(FILE), await call('get_setup_offer', {})], [text, { due: false }]);

    repository.write(FILE, text.replace('touch a', 'touch a b'));
    assert.match(warning(), /ignoring landing.setup, landing.land.*"cadre init"/);
    repository.write(FILE, text);
    await call('trust_folder', { trusted: false });
    assert.match(warning(), /landing.setup, landing.verify/);
  });

  it("lets nothing land by itself until the folder's test command is approved, and then tests what waits", async () => {
    const repository = createRepository({ [FILE]: 'landing: { verify: test ! -e bad }\n' });
    const hosted = await hostRepository(repository);
    await hosted.run(teamOf({ good: 'touch good', bad: 'touch bad', named: 'touch named' }));
    for (const task of ['good', 'bad', 'named']) await hosted.blockedBy(task, /untested.*"cadre init"/);
    assert.deepEqual(['good', 'bad', 'named'].filter(repository.has), []);
    assert.match(
      (await cadre(repository, 'doctor')).stdout,
      /not approved this folder's test command, `test ! -e bad`/,
    );

    await hosted.call('land_change', { change: 'named' });
    assert.equal((await hosted.reaches('named', 'landed')).verified, false);
    await hosted.call('set_up_folder', { setup: '', verify: 'test ! -e bad' });
    assert.equal((await hosted.reaches('good', 'landed')).verified, true);
    await hosted.reaches('bad', 'failed');
    assert.deepEqual(['good', 'bad', 'named'].filter(repository.has), ['good', 'named']);
  });

  it('keeps the encoding of the file, and leaves alone one that is invalid or leads elsewhere', async () => {
    const repository = createRepository();
    const { call } = await host(repository);
    const save = () => call('set_up_folder', { setup: 'cd .', verify: 'pwd' });
    const file = path.join(repository.folder, FILE);
    repository.write(FILE, Buffer.from('\uFEFF# Café\r\n', 'utf16le'));
    await save();
    assert.equal(fs.readFileSync(file, 'utf16le'), '\uFEFF# Café\r\nlanding:\r\n  setup: cd .\r\n  verify: pwd\r\n');

    for (const [text, complaint] of [
      ['landing:\n  land: soon\n', /config.yaml:2: .*\nCorrect the file/],
      ['a: &a { land: auto }\nlanding: *a\n', /by hand/],
    ] as const) {
      repository.write(FILE, text);
      await assert.rejects(save(), complaint);
      assert.equal(repository.read(FILE), text);
    }
    fs.rmSync(file);
    fs.symlinkSync(path.join(repository.home, 'config.yaml'), file);
    await assert.rejects(save(), /will not write to it/);
  });

  it('leaves no process and no worktree after Ctrl-C', async () => {
    const repository = createRepository();
    const noted = path.join(repository.stage, 'pid');
    const { child, done } = start(repository, 'init', '--yes', '--verify', `sleep 600 & echo $! > ${noted}; wait`);
    const pid = await until('the test to start', () => fs.existsSync(noted) && Number(fs.readFileSync(noted, 'utf8')));
    child.kill('SIGINT');
    assert.equal((await done).code, 130);
    await allGone([pid]);
    assert.deepEqual([repository.has(FILE), repository.worktrees()], [false, []]);
  });

  it('lets the user edit the lines on a terminal, and remembers a no', async () => {
    const repository = createRepository(PROJECT);
    const hosted = await host(repository);
    const terminal = spawnPty(process.execPath, [CLI, 'init'], { cwd: repository.folder, env: repository.env });
    let screen = '';
    terminal.onData((data) => (screen += data));
    const exited = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
    for (const [question, keys] of [
      ['Go ahead?', 'e'],
      ['setup: ', 'echo Edited; false'],
      ['sh old/test.sh', ''],
      [/Edited\r\n[^]*yourself\?/, 'n'],
    ] as const) {
      await until(String(question), () =>
        typeof question === 'string' ? screen.includes(question) : question.test(screen),
      );
      screen = '';
      terminal.write(`${keys}\r`);
    }
    assert.deepEqual([await exited, repository.has(FILE)], [1, false]);
    assert.deepEqual(await hosted.call('get_setup_offer', {}), { due: false });
  });
});

describe("the user's ignored instructions", () => {
  afterEach(closeHosts);

  it("reach an agent's worktree, and neither its change, its kept files nor the verification", async () => {
    const ignored = 'CLAUDE.local.md\nAGENTS*.md\n.claude/\n.cursor/rules/\nnode_modules/\n';
    const repository = createRepository({ '.gitignore': ignored, 'src/a': '', 'go.mod': '', 'vendor/a/a.go': '' });
    const copied = ['.claude/CLAUDE.md', '.claude/rules/a/b.md', '.cursor/rules/a.mdc', 'CLAUDE.local.md'];
    copied.push('new/AGENTS.md', 'src/AGENTS.override.md');
    const others = ['.claude/settings.local.json', '.claude/skills/a/SKILL.md', '.claude/worktrees/a/CLAUDE.md'];
    others.push('node_modules/a/AGENTS.md', 'vendor/a/AGENTS.md');
    for (const file of [...copied, ...others]) repository.write(file, 'Be brief.\n');

    const line = 'git ls-files --others > seen; : > .gitignore; git add --all; git commit -qm All';
    const result = await attempt(repository, line, { verify: '[ ! -e CLAUDE.local.md ]' });
    assert.equal(result.landing, 'landed', result.error);
    assert.deepEqual(repository.read('seen').trim().split('\n'), [...copied, 'seen'].sort());
    assert.deepEqual(repository.lines('diff', '--name-only', 'HEAD~1', 'HEAD'), ['.gitignore', 'seen']);
    assert.doesNotMatch(JSON.stringify(result), /kept for/);
  });
});
