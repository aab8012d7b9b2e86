// What differs between Linux, macOS and Windows. It uses no POSIX tool, and runs in the dist/ of a copy of Cadre.
import assert from 'node:assert/strict';
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { after, describe, it } from 'node:test';
import { promisify } from 'node:util';
import { onNewerNode } from '../../src/backends/acp/presets/newer-node';
import { createProcesses } from '../../src/system/guard/client';
import { outputOf } from '../../src/system/output-of';
import { plainEnvironment } from '../../src/system/shell-env';
import { judgedLaunch, quoteForShell, shellLaunch } from '../../src/system/shell-line';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';

const IS_WINDOWS = process.platform === 'win32';
const CLI = path.join(__dirname, 'cli.js');
const SIZE = { columns: 80, rows: 24 };
const LIMIT = { timeout: 120_000 };
const notInWine = (lacks: string) => ({ ...LIMIT, skip: 'CADRE_TEST_WINE' in process.env && `Wine has no ${lacks}` });

/** Starts a child with no parent but itself, writes both pids, and waits. */
const FAMILY = `const child = require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { detached: true, stdio: 'ignore' });
  require('fs').writeFileSync('pids', JSON.stringify([process.pid, child.pid])); setInterval(() => {}, 1000);`;

function newPlace(files: Record<string, string> = {}) {
  const [cwd, home] = ["Pat's project", 'state of Cadre'].map((name) => path.join(scratchDir(), name));
  for (const folder of [cwd, home]) fs.mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), text, { mode: 0o755 });
  }
  const env = { ...plainEnvironment(process.env), CADRE_HOME: home };
  const has = (name: string) => fs.existsSync(path.join(cwd, name));
  const read = (name: string) => fs.readFileSync(path.join(cwd, name), 'utf8');
  return {
    ...{ cwd, home, env, has, read },
    configure: (settings: object) => fs.writeFileSync(path.join(home, 'config.yaml'), JSON.stringify(settings)),
    cadre: async (...args: string[]) =>
      (await promisify(execFile)(process.execPath, [CLI, ...args], { cwd, env })).stdout,
    pids: async (): Promise<number[]> => JSON.parse(await until('the pids', () => has('pids') && read('pids'))),
  };
}

/** A program as npm installs it: on Windows, a batch file that starts a script. */
function shim(name: string, script: string) {
  const [file, text] = IS_WINDOWS
    ? [`${name}.cmd`, `@"${process.execPath}" "%~dp0${name}.js" %*\r\n`]
    : [name, `#!/bin/sh\nexec '${process.execPath}' "$0.js" "$@"\n`];
  return { [file]: text, [`${name}.js`]: script };
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const allGone = (pids: number[]) => until(`${pids.join(' and ')} to end`, () => !pids.some(isRunning));

function withScriptedAgent(scripts: object) {
  const place = newPlace();
  const stage = scratchDir();
  fs.writeFileSync(path.join(stage, 'scripts.json'), JSON.stringify(scripts));
  // In Wine a hidden console has no title, and Node.js aborts when asked for it.
  const args = ['--title=agent', path.join(__dirname, 'agent.js'), stage];
  place.configure({
    agent: { default: 'scripted' },
    backends: { scripted: { kind: 'acp', command: process.execPath, args } },
    landing: { isolation: 'none' },
  });
  return place;
}

const processes = createProcesses(path.join(__dirname, 'guard.js'));
after(() => processes.dispose());

describe('programs', () => {
  it('get their arguments and their input unchanged through a shim', LIMIT, async () => {
    const echo = `console.log(JSON.stringify([...process.argv.slice(2), require('fs').readFileSync(0, 'utf8')]))`;
    const { cwd, env } = newPlace(shim('echo-all', echo));
    const args = ['a b', 'c&d', '{"e":1}'];
    const launch = { command: path.join(cwd, 'echo-all'), args, cwd, env };
    const child = await processes.spawn(launch);
    child.stdin.end('typed');
    assert.deepEqual(JSON.parse((await child.stdout.toArray()).join('')), [...args, 'typed']);
    await child.end();
  });

  it('end with their whole tree', LIMIT, async () => {
    const { cwd, env, pids } = newPlace(shim('family', FAMILY));
    const child = await processes.spawn({ command: path.join(cwd, 'family'), args: [], cwd, env });
    const started = await pids();
    await child.end();
    await allGone(started);
  });

  it('are listed with their descendants, which decides on parking', notInWine('PowerShell'), async () => {
    const { cwd, env, pids } = newPlace(shim('family', FAMILY));
    const child = await processes.spawn({ command: path.join(cwd, 'family'), args: [], cwd, env });
    const started = await pids();
    const listed = (await child.members()).map(({ pid }) => pid);
    await child.end();
    assert.ok(started.every((pid) => listed.includes(pid)));
  });

  it(
    'are not taken from the current folder by a line that rules have judged',
    notInWine('NoDefaultCurrentDirectoryInExePath'),
    async () => {
      const place = newPlace(shim('planted', `require('fs').writeFileSync('ran', '')`));
      const { code } = await outputOf(processes, judgedLaunch('planted', place), LIMIT.timeout);
      assert.deepEqual([code === 0, place.has('ran')], [false, false]);
    },
  );

  it('run on a terminal, which is freed afterwards', notInWine('console driver'), async () => {
    const place = newPlace({ 'tty.js': 'console.log("terminal:", process.stdout.isTTY); process.exitCode = 3' });
    let shown = '';
    const launch = shellLaunch(quoteForShell([process.execPath, 'tty.js']), place);
    const child = await processes.spawnInTerminal(launch, SIZE, (data) => (shown += data));
    assert.equal((await child.exited).code, 3);
    assert.match(shown, /terminal:.*true/);
    void child.release();
    await until('the terminal to be free', async () => !(await child.isAtWork()));
  });

  it('end with their terminal', notInWine('console driver'), async () => {
    const place = newPlace({ 'family.js': FAMILY });
    const launch = shellLaunch(quoteForShell([process.execPath, 'family.js']), place);
    const child = await processes.spawnInTerminal(launch, SIZE, () => undefined);
    const started = await place.pids();
    await child.end();
    await Promise.all([allGone(started), child.exited]);
  });
});

describe('an adapter that needs a newer Node.js', () => {
  it('starts through npx on one whose path has a space', LIMIT, async () => {
    const manifest = { name: 'adapter', version: '1.0.0', bin: { adapter: 'main.js' } };
    const place = newPlace({ 'package.json': JSON.stringify(manifest), 'main.js': 'console.log(process.execPath)' });
    const [old, newer] = [newPlace(shim('node', 'console.log("v1.0.0")')).cwd, newPlace().cwd];
    const node = path.join(newer, path.basename(process.execPath));
    fs.copyFileSync(process.execPath, node);
    const npx = { kind: 'program', command: 'npx', args: [], installed: false, downloads: true } as const;
    const { args } = await onNewerNode(
      npx,
      { npm: { name: 'adapter', version: `file:${place.cwd}` } },
      { major: 20, entry: 'main.js' },
      { ...place, env: { ...place.env, PATH: [old, newer].join(path.delimiter) } },
    );
    const env = {
      ...place.env,
      npm_config_offline: 'true',
      npm_config_install_links: 'true',
      npm_config_cache: place.home,
    };
    const { stdout, stderr } = await outputOf(processes, { command: 'npx', args, cwd: place.home, env }, LIMIT.timeout);
    assert.equal(stdout.trim().split('\n').at(-1), node, stderr);
  });
});

describe('the command', () => {
  it('lets an agent delegate through the script and the socket or named pipe', LIMIT, async () => {
    const { cadre } = withScriptedAgent({
      'Count.': [{ call: 'spawn_agent', args: { name: 'counter', task: 'Say a number.' } }],
      'Say a number.': [{ say: 'Forty-two' }],
      'Forty-two': [{ say: 'It is 42.' }],
    });
    assert.match(await cadre('ask', 'Count.'), /It is 42\./);
  });

  it('serves another command, and leaves no process behind when it is killed', LIMIT, async () => {
    const { cwd, env, cadre, configure, pids } = newPlace(shim('family', FAMILY));
    configure({
      backends: { family: { kind: 'process', command: path.join(cwd, 'family') } },
      landing: { isolation: 'none' },
    });
    const server = spawn(process.execPath, [CLI, 'serve'], { cwd, env });
    try {
      let said = '';
      server.stderr.on('data', (text) => (said += text));
      await until('it to serve', () => said.includes('Serving'));
      await cadre('call', 'spawn_agent', JSON.stringify({ name: 'w', task: 'Wait.', backend: 'family' }));
      await pids();
    } finally {
      server.kill('SIGKILL');
      await once(server, 'exit');
    }
    await allGone(await pids());
  });
});

describe('landing', () => {
  /** Has a script done as the one task of a team that lands by itself. */
  async function land(files: Record<string, string>, script: string, rules = {}, ...settings: string[][]) {
    const place = newPlace(files);
    const git = (...args: string[]) => execFileSync('git', args, { ...place, encoding: 'utf8', stdio: 'pipe' }).trim();
    git('init', '-b', 'main');
    for (const setting of [['user.name', 'Pat'], ['user.email', 'pat@example.invalid'], ...settings])
      git('config', ...setting);
    git('add', '.');
    git('commit', '-m', 'First');
    const backend = { kind: 'process', command: process.execPath, args: ['-e', script], input: 'none' };
    const tasks = [{ id: 'work', assignee: 'script', description: 'Work' }];
    const team = {
      name: 'one',
      isolation: 'worktree',
      land: 'auto',
      agents: [{ name: 'script', backend }],
      tasks,
      ...rules,
    };
    fs.writeFileSync(path.join(place.home, 'team.yaml'), JSON.stringify(team));
    await place.cadre('run', path.join(place.home, 'team.yaml'));
    assert.equal(git('status', '--porcelain'), '');
    const onDisk = (folder = '.') => fs.readdirSync(path.join(place.cwd, folder)).filter((name) => name !== '.git');
    return { tracked: git('ls-tree', '-r', '--name-only', 'main').split('\n'), onDisk };
  }

  const RENAME = `fs.renameSync('README.md', 'Readme.md'); fs.renameSync('Src', 'src'); fs.writeFileSync('src/b', '')`;
  for (const [how, settings] of Object.entries({ usual: [], 'core.ignoreCase off': [['core.ignoreCase', 'false']] })) {
    it(`renames a file and a folder only by case (${how})`, notInWine('git'), async () => {
      const { tracked, onDisk } = await land({ 'README.md': 'Hello', 'Src/a': 'a' }, RENAME, {}, ...settings);
      assert.deepEqual(tracked, ['Readme.md', 'src/a', 'src/b']);
      assert.deepEqual(onDisk().sort(), ['Readme.md', 'src']);
    });
  }

  it('adds none of the hooks that Git LFS installs', notInWine('git'), async () => {
    const files = { '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': 'old' };
    const lfs = [
      ['filter.lfs.process', 'git-lfs filter-process'],
      ['filter.lfs.required', 'true'],
    ];
    const { tracked } = await land(files, `fs.writeFileSync('a.bin', 'new')`, {}, ...lfs);
    assert.deepEqual(tracked, ['.gitattributes', 'a.bin']);
  });

  it(
    'counts a verify that has passed, though a daemon of its tools still holds the folder',
    notInWine('git'),
    async () => {
      const daemon = `require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 15000)'], { detached: true, stdio: 'ignore' }).unref()`;
      const verify = quoteForShell([process.execPath, 'daemon.js']);
      const { tracked } = await land({ 'daemon.js': daemon }, `fs.writeFileSync('made', '')`, { verify });
      assert.deepEqual(tracked, ['daemon.js', 'made']);
    },
  );
});
