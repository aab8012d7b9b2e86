import fc from 'fast-check';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { findProgram } from '../../../src/system/find-program';
import { loginShellEnvironment } from '../../../src/system/shell-env';
import { quoteCommand, shellLaunch } from '../../../src/system/shell-line';
import { isRunning } from '../../support/processes';
import { scratchDir } from '../../support/scratch';
import { processesForEachTest } from './rig';

const PATH = '/usr/bin:/bin';

describe("the login shell's environment", () => {
  const processes = processesForEachTest();
  function userWith(profile: string) {
    const HOME = scratchDir();
    fs.writeFileSync(path.join(HOME, '.bash_profile'), profile);
    const plain = { HOME, SHELL: '/bin/bash', PATH: `${PATH}:/from/editor` };
    return { plain, base: { ...plain, ELECTRON_RUN_AS_NODE: '1', VSCODE_PID: '1' } };
  }

  it("has what a noisy, interactive-only profile sets, the editor's PATH, and none of the editor's variables", async () => {
    const { base } = userWith(`[[ $- == *i* ]] || return
      printf 'Welcome\\nA=banner'; no-such-command; read -r; sleep 120 &
      export PATH=/from/profile:/bin LINES_OF_TEXT=$'a=1\\nb' LEFT=$!`);
    const env = await loginShellEnvironment(base, processes());
    assert.equal(env.PATH, '/from/profile:/bin:/usr/bin:/from/editor');
    assert.equal(env.LINES_OF_TEXT, 'a=1\nb');
    assert.deepEqual(
      Object.keys(env).filter((name) => /^(A|PWD|SHLVL|VSCODE_PID|ELECTRON.*|CADRE.*)$/.test(name)),
      [],
    );
    assert.ok(!isRunning(Number(env.LEFT)));
  });

  it('falls back when the profile exits or hangs, or the shell is missing', async () => {
    const [exits, hangs] = [userWith('exit 1'), userWith('exec sleep 120')];
    assert.deepEqual(await loginShellEnvironment(exits.base, processes()), exits.plain);
    assert.deepEqual(await loginShellEnvironment(hangs.base, processes(), 300), hangs.plain);
    assert.deepEqual(await loginShellEnvironment({ SHELL: '/no/shell' }, processes()), { SHELL: '/no/shell' });
  });
});

describe('a shell line', () => {
  const processes = processesForEachTest();
  async function output(line: string, HOME = scratchDir()): Promise<string> {
    return text((await processes().spawn(shellLaunch(line, { cwd: HOME, env: { PATH, HOME } }))).stdout);
  }

  it('gives the shell back the words that were quoted', async () => {
    const generated = fc.sample(fc.string({ unit: 'grapheme-ascii' }), { seed: 7, numRuns: 500 });
    const words = ['', '~', '*', 'a\nb', "it's", '日本 語', ...generated.map((word) => word.replaceAll('\0', ''))];
    assert.deepEqual((await output(quoteCommand(['printf', '%s\\0', ...words]))).split('\0'), [...words, '']);
  });

  it('is quoted only where needed', () => {
    assert.equal(quoteCommand(['git', 'log', '--format=%h', 'src/é.ts', 'a b']), "git log --format=%h src/é.ts 'a b'");
    assert.equal(quoteCommand(['A=1', 'B=2']), "'A=1' B=2");
  });

  it('runs without ~/.bashrc', async () => {
    const home = scratchDir();
    fs.writeFileSync(path.join(home, '.bashrc'), 'echo banner');
    assert.equal(await output('echo one && echo two', home), 'one\ntwo\n');
  });
});

describe('findProgram', () => {
  it('looks only in the given PATH and folder, for an executable file', async () => {
    const cwd = scratchDir();
    const tool = path.join(cwd, 'bin', 'tool');
    fs.mkdirSync(path.dirname(tool));
    fs.writeFileSync(tool, '', { mode: 0o755 });
    fs.writeFileSync(`${tool}.txt`, '');
    const names = ['tool', './bin/tool', tool, 'tool.txt', 'sh', './bin'];
    const found = await Promise.all(names.map((name) => findProgram(name, { cwd, env: { PATH: '/nowhere:bin' } })));
    assert.deepEqual(found, [tool, tool, tool, undefined, undefined, undefined]);
  });
});
