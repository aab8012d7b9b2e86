import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { UNKNOWN_COMMAND } from '../../../src/permissions/action';
import { allGone, isRunning } from '../../support/processes';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';
import { closeRigs, codeRig } from './rig';

type Rig = Awaited<ReturnType<typeof codeRig>>;
const NO_WAIT = 0.01;

/** Sends `first`, then reads on until the command has ended. */
async function finish({ bash }: Rig, first: string) {
  let all = '';
  for (let next = first; ; next = '') {
    const { text } = await bash(next);
    all += text;
    if (!text.includes('Exit code -1')) return all;
  }
}

function shown({ terminal }: Rig, text: string) {
  return until(`"${text}" in the terminal`, () => terminal.scrollback.includes(`${text}\r\n`));
}

describe('execute_bash', () => {
  afterEach(closeRigs);

  it('gives exact output and exit codes', async () => {
    const { bash } = await codeRig();
    const cases: [string, string, number][] = [
      ['printf hi; exit 3', 'hi\n', 3],
      ["cat <<'END'\n\ta\t$b 茶🍵\nEND", '\ta\t$b 茶🍵\n', 0],
      ['for n in 1 2\ndo\n  echo $n >&2\ndone # a comment', '1\n2\n', 0],
      ['echo "a!b" $#; (exit 7)', 'a!b 0\n', 7],
      ["printf 'a\\r\\nb\\n'", 'a\r\nb\n', 0],
      ["printf '10%%\\r\\033[32m100%%\\033[0m\\n'", '100%\n', 0],
      ['set -e; false; echo unreached', '', 1],
      ['test -t 0 && test -t 1 && echo $GIT_PAGER', 'cat\n', 0],
      [`wc -c <<'END' | tr -d ' '\n${'x'.repeat(200_000)}\nEND`, '200001\n', 0],
    ];
    for (const [command, output, code] of cases) {
      const { text, isError } = await bash(command);
      assert.deepEqual([text, isError], [`${output}[Exit code ${code}.]`, code !== 0]);
    }
    assert.match((await bash('echo "open')).text, /unexpected EOF.*Exit code [12]/s);
    assert.doesNotMatch((await bash('set -x; true')).text, /pwd|env|exit /);
  });

  it('shows the command and its output in the terminal, and the output on the card', async () => {
    const { bash, terminal } = await codeRig();
    assert.equal((await bash('echo $((6 * 7)); false')).card, '42\n[Exit code 1.]');
    assert.match(terminal.scrollback, /\$ echo \$\(\(6 \* 7\)\); false.*\r\n42\r\n/);
  });

  it("leaves npm's spinner neither in the result nor on the card", async () => {
    const { bash } = await codeRig();
    const frame = '⠙\\033[1G\\033[0K';
    const { text, card } = await bash(`printf '${frame}'; printf 'one\\n${frame}two\\n⠙'; printf '\\033[1G\\033[0K'`);
    assert.deepEqual([text, card], ['one\ntwo\n[Exit code 0.]', 'one\ntwo\n']);
  });

  it('gives a sign of life for a line that has not ended', async () => {
    const { plugin, terminal } = await codeRig();
    const pieces: string[] = [];
    const output = (text: string) => void (pieces.push(text) === 1 && terminal.type('\x04'));
    const [bash] = plugin.getTools();
    await bash.execute({ command: 'printf 10%%; cat' }, { callId: '', signal: new AbortController().signal, output });
    assert.deepEqual([pieces[0], pieces.at(-1)], ['', '10%']);
  });

  it('carries the directory and exports over, and tells the gate where a command starts', async () => {
    const { bash, cwd, questions } = await codeRig({ workplace: { env: { OLD: 'old' } } });
    const sub = path.join(cwd, "it's here");
    const first = await bash(`mkdir "it's here"; cd "it's here"; export NEW='a\nb'; unset OLD; exit 4`);
    assert.equal(first.text, `[Exit code 4. The directory is now ${sub}.]`);
    const command = 'echo "$PWD $NEW ${OLD-gone}"; trap : EXIT; cd - >/dev/null';
    assert.equal((await bash(command)).text, `${sub} a\nb gone\n[Exit code 0. The directory is now ${cwd}.]`);
    assert.deepEqual(questions[1].action, { kind: 'command', command, cwd: sub });
  });

  it('runs nothing in another directory when its own has gone', async () => {
    const { bash, cwd } = await codeRig();
    await bash('mkdir sub; cd sub');
    fs.rmdirSync(path.join(cwd, 'sub'));
    await assert.rejects(bash('touch marker'), /was not run: .*sub no longer exists/);
    assert.equal((await bash('pwd; ls')).text, `${cwd}\n[Exit code 0.]`);
  });

  it('starts in the configured folder, and names it and the reserved ports in the prompt', async () => {
    const workdir = scratchDir();
    const { bash, plugin } = await codeRig({ options: { workdir, reservedPorts: [3000] } });
    assert.equal((await bash('pwd')).text, `${workdir}\n[Exit code 0.]`);
    assert.match(plugin.environmentSection, new RegExp(`${workdir}.*ports: 3000`, 's'));
    await assert.rejects(codeRig({ options: { workdir: 'absent' } }), /absent is not a directory/);
  });

  it('gives the reason for a denial, and runs nothing', async () => {
    const { bash, cwd } = await codeRig({ policy: { deny: ['touch *'] } });
    await assert.rejects(bash('touch marker'), /Permission denied: .*"touch \*" in permissions.deny/);
    assert.deepEqual(fs.readdirSync(cwd), []);
  });

  for (const allowed of [true, false]) {
    it(`asks once about variables that a script set, and ${allowed ? 'keeps' : 'drops'} them`, async () => {
      const policy = { default: 'ask' as const, allow: ['source setup', 'printenv *'] };
      const { bash, cwd, questions } = await codeRig({ policy, person: () => allowed });
      fs.writeFileSync(path.join(cwd, 'setup'), 'export MODE=x BASH_ENV=setup; printenv() { :; }; export -f printenv');
      await bash('source setup');
      const { text } = await bash('printenv MODE');
      assert.match(text, allowed ? /^x\n/ : /Exit code 1. It ran without the earlier changes to MODE/);
      assert.equal((await bash('printenv BASH_ENV')).text, '[Exit code 1.]');
      const asked = questions.filter(({ title }) => title.startsWith('Keep'));
      assert.deepEqual(
        asked.map(({ action }) => action),
        [{ kind: 'command', command: 'export MODE=x', cwd }],
      );
    });
  }

  it('returns control from a command that waits, lets the user type into it, and reads on', async () => {
    const rig = await codeRig();
    assert.match((await rig.bash('read -r name; echo "hello $name"', NO_WAIT)).text, /Exit code -1/);
    rig.terminal.type('Ada\r');
    assert.equal((await rig.bash('')).text, 'Ada\nhello Ada\n[Exit code 0.]');
    assert.equal((await rig.bash('')).text, '[No command is running.]');
  });

  it('asks before it types, even under auto-approve, if there is a deny rule', async () => {
    const rig = await codeRig({ policy: { deny: ['touch *'] }, person: ({ detail }) => detail === 'fine' });
    await rig.bash('read -r word; echo "got $word"', NO_WAIT);
    await assert.rejects(rig.bash('touch marker'), /Permission denied/);
    assert.match(await finish(rig, 'fine'), /got fine\n\[Exit code 0/);
    assert.deepEqual(rig.questions.at(-1).action, { kind: 'command', command: UNKNOWN_COMMAND, cwd: rig.cwd });
  });

  it('does not run an answer as a command when the user has answered first', async () => {
    const rig = await codeRig({
      policy: { deny: ['unrelated'] },
      async person() {
        rig.terminal.type('no\r');
        await allGone([Number(/^(\d+)\r$/m.exec(rig.terminal.scrollback)[1])]);
        return true;
      },
    });
    await rig.bash('echo $$; read -r _', NO_WAIT);
    await until('the pid', () => /^\d+\r$/m.test(rig.terminal.scrollback));
    assert.match(await finish(rig, 'touch marker'), /Exit code 0/);
    assert.deepEqual(fs.readdirSync(rig.cwd), []);
  });

  it('interrupts on C-c', async () => {
    const rig = await codeRig();
    await rig.bash(`node -e 'console.log("up"); setInterval(() => {}, 1e3)'`, NO_WAIT);
    await shown(rig, 'up');
    assert.match(await finish(rig, 'C-c'), /Exit code 130/);
  });

  it('ends a command that ignores the interrupt when the turn is cancelled', async () => {
    const rig = await codeRig();
    const turn = new AbortController();
    const result = rig.call('execute_bash', { command: "trap '' INT; echo $$; echo up; sleep 600" }, turn.signal);
    await shown(rig, '\nup');
    turn.abort();
    await allGone([parseInt((await result).text)]);
    assert.equal((await rig.bash('echo next')).text, 'next\n[Exit code 0.]');
  });

  it('ends a command at the time limit', async () => {
    const { bash } = await codeRig({ options: { maxCommandSeconds: 0.3 } });
    assert.match((await bash('sleep 600')).text, /reached the time limit/);
  });

  it('frees the pty of a finished command, but keeps a background job until the agent ends', async () => {
    const rig = await codeRig();
    const job = parseInt((await rig.bash('mkfifo go; (cat go; sleep 600) & echo $!')).text);
    await allGone([parseInt((await rig.bash('echo $PPID')).text)]);
    assert.ok(isRunning(job));
    assert.equal((await rig.bash("printf 'la%s\\n' te > go")).text, '[Exit code 0.]');
    await shown(rig, 'late');
    assert.match((await rig.bash('')).text, /In the background, from "mkfifo.*\nlate\n/);
    await rig.plugin.dispose();
    await allGone([job]);
  });

  it('keeps the head and tail of long output, and all of it in a file', async () => {
    const { bash } = await codeRig({ options: { maxOutputCharacters: 1000 } });
    const { text, card } = await bash("printf first; head -c 5000000 /dev/zero | tr '\\0' x; echo last");
    assert.match(text, /^firstx{495}\n\[… 4999010 characters left out\. .*\]\nx{495}last\n\[Exit code 0\.\]$/);
    assert.ok(card.length < 2000 && card.endsWith('last\n'));
    assert.ok(fs.readFileSync(/is in (\S+)/.exec(text)[1], 'utf8') === `first${'x'.repeat(5_000_000)}last\n`);
  });

  it('works on pipes where node-pty does not load', async () => {
    const args = ['--import=tsx', '--require', path.join(__dirname, 'no-pty.cjs'), path.join(__dirname, 'on-pipes.ts')];
    const { stdout, stderr } = await promisify(execFile)(process.execPath, args);
    const [exact, carried, interrupted] = JSON.parse(stdout);
    assert.match(stderr, /node-pty did not load/);
    assert.match(exact, /^a\tb\n\[Exit code 3\./);
    assert.equal(carried, '1 sub\n[Exit code 0.]');
    assert.match(interrupted, /Exit code 1[34]\d/);
  });
});
