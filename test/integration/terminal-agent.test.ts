import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Backend, Conversation } from '../../src/backends/contract';
import { terminalBackend, terminalBackendFor } from '../../src/backends/terminal/backend';
import type { Processes } from '../../src/system/child';
import { AgentTerminal } from '../../src/system/terminal/agent-terminal';
import { ask, faultOf, Host, startProcesses } from '../support/acp-host';
import { SECOND, TestClock } from '../support/clock';
import { allGone } from '../support/processes';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';

const BASH = terminalBackend('Bash', { command: 'bash', args: ['--norc'], env: { PS1: 'ready> ' } });

/** A program that reads raw keys, and logs them in the file `keys`. */
const rawProgram = (greeting: string, onKeys = '') =>
  terminalBackend('Raw', {
    command: process.execPath,
    args: [
      '-e',
      `process.stdin.setRawMode(true).on('data', (keys) => { fs.appendFileSync('keys', keys); ${onKeys} });
       fs.writeFileSync('keys', ''); process.stdout.write(${JSON.stringify(greeting)});`,
    ],
  });

describe('a terminal agent', function () {
  this.timeout(90_000);
  let processes: Processes;
  let host: Host;
  let terminal: AgentTerminal;
  let agent: Conversation;
  /** A turn cannot end before the screen matches this, however slow the machine is. */
  let awaited: RegExp;

  before(() => (processes = startProcesses()));
  after(() => processes.dispose());
  afterEach(() => terminal.endCommands());
  beforeEach(() => {
    host = new Host(processes, { PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`, HOME: scratchDir() });
    terminal = new AgentTerminal(processes);
    awaited = /^/;
  });

  async function open(backend: Backend, clock?: TestClock): Promise<void> {
    const settleSeconds = () => (awaited.test(agent.screen()) ? 0.1 : Infinity);
    agent = await backend.open(host.context({ terminal, clock, settleSeconds, systemPrompt: 'Not for programs.' }));
  }

  async function exchange(text: string, answer: RegExp): Promise<string> {
    host.reset();
    awaited = answer;
    assert.equal((await ask(agent, text)).stopReason, 'end_turn');
    assert.match(host.said, answer);
    return host.said;
  }

  const shows = (text: RegExp) => until(`the screen to show ${text}`, () => text.test(agent.screen()));
  const keys = () => fs.readFileSync(path.join(host.cwd, 'keys'), 'utf8');
  const waitsForUser = () => until('the mail to wait', () => /Mail waits/.test(host.of('notice').at(-1)?.title));

  it('answers each mail with what appeared since, in a fence that the output cannot close', async () => {
    await open(BASH);
    await exchange('n=6\necho first $((n * 7))', /first 42/);
    const said = await exchange(String.raw`printf '\140\140\140\n%s\n' $((n + 1))`, /^7\nready>/m);
    assert.match(said, /^````text\nready> printf .*\n```\n7\nready>\n````$/);
    assert.match(agent.screen(), /first 42/);
    assert.doesNotMatch(agent.screen(), /Not for programs/);
    assert.match(terminal.scrollback, /first 42/);
  });

  it('keeps the end of an answer that outgrows the scrollback', async () => {
    await open(BASH);
    assert.match(await exchange('seq 5000', /^5000$/m), /^4000$/m);
  });

  it("drives Node's and Python's REPLs", async () => {
    await open(terminalBackendFor('node'));
    await exchange('const a = 6;\na * 7', /^42$/m);
    await open(terminalBackendFor('python3 -q'));
    await exchange('for n in (6, 7):\n\tprint(n * 9)\n\n', /54\n63/);
  });

  it('reads a full-screen program, and ends the turn when that exits', async () => {
    await open(terminalBackendFor("seq -f 'row %g' 500 > rows; less rows"));
    assert.doesNotMatch(await exchange('/row 250', /row 251/), /row 1$/m);
    awaited = /never/;
    assert.equal((await ask(agent, 'q')).stopReason, 'end_turn');
    await agent.ended;
  });

  it("follows the terminal's size", async () => {
    await open(BASH);
    await shows(/ready>/);
    terminal.resize({ columns: 50, rows: 10 });
    await exchange(String.raw`stty size; printf '\033[999Cx\n'`, /10 50\n {49}x/);
  });

  it('answers a query once, whether or not a window answers too', async () => {
    await open(rawProgram('> \x1b[6n'));
    await shows(/>/);
    await until('the answer', keys);
    terminal.type('\x1b[9;9R');
    terminal.type('!');
    await until('the key', () => keys().endsWith('!'));
    assert.equal(keys(), '\x1b[1;3R!');
  });

  it('lets no control character in mail act as a key or end the paste', async () => {
    await open(rawProgram('\x1b[?2004h> ', `process.stdout.write(keys.includes(13) ? 'taken' : '.');`));
    await exchange('a\x1b[201~b\x03\x04\x9b\x7f\tc', /taken/);
    assert.equal(keys(), '\x1b[200~a[201~b\tc\x1b[201~\r');
  });

  for (const [how, ending, lines] of [
    ['submitted', '1\r', 'user1\nmail\n'],
    ['cleared', '\x15', 'mail\n'],
    ['erased', '\x7f'.repeat(16), 'mail\n'],
  ]) {
    it(`holds mail until the user has ${how} their line`, async () => {
      await open(BASH);
      await shows(/ready>/);
      terminal.type('>>log echo user');
      const turn = exchange('>>log echo mail; echo $((6 * 7))', /^42$/m);
      await waitsForUser();
      await shows(/echo user/);
      assert.equal(agent.screen(), 'ready> >>log echo user');
      terminal.type(ending);
      await turn;
      assert.equal(fs.readFileSync(path.join(host.cwd, 'log'), 'utf8'), lines);
    });
  }

  it('does not take a key that chose from a menu for an unfinished line', async () => {
    await open(terminalBackendFor(`read -sn1 -p 'Choose: '; printf '\\nChosen.\\n'; PS1='ready> ' bash --norc`));
    await shows(/Choose:/);
    terminal.type('1');
    await shows(/ready>/);
    await exchange('echo $((6 * 7))', /^42$/m);
  });

  it('holds mail for a line that is begun right after such a key', async () => {
    await open(terminalBackendFor(`read -sn1 -p 'Choose: '; echo; PS1='ready> ' bash --norc`));
    await shows(/Choose:/);
    terminal.type('1');
    await shows(/ready>/);
    terminal.type('x');
    await shows(/ready> x/);
    const cancel = new AbortController();
    const turn = ask(agent, 'echo mail', cancel.signal);
    await waitsForUser();
    // For a second, any key holds mail back. This agent's turn outlasts that.
    const clock = terminalBackendFor('sleep 2');
    await ask(await clock.open(host.context({ terminal: new AgentTerminal(processes) })), 'Tick');
    cancel.abort();
    assert.equal((await turn).stopReason, 'cancelled');
    assert.match(agent.screen(), /ready> x$/);
  });

  it("presses no Enter at an assistant's question that swallowed the mail, and pastes again after it", async () => {
    const claude = path.join(host.cwd, 'claude');
    const program = `let asking = true;
      process.stdin.setRawMode(true).on('data', (keys) => {
        require('fs').appendFileSync('keys', keys);
        if (!asking) process.stdout.write(keys.includes(13) ? ' taken' : keys.toString().slice(6, -6));
        else if (keys.includes(78)) { asking = false; process.stdout.write('\\r\\nGood.\\r\\n> '); }
      });
      process.stdout.write('\\x1b[?2004hTrust everything?');`;
    fs.writeFileSync(claude, `#!/usr/bin/env node\n${program}`, { mode: 0o755 });
    const clock = new TestClock();
    await open(terminalBackend('Claude', { command: claude }), clock);
    const turn = exchange('hello', /hello taken/);
    await until('the paste', () => fs.existsSync(path.join(host.cwd, 'keys')));
    await clock.advance(5 * SECOND);
    await until('the warning', () => /did not take its mail/.test(host.of('notice').at(-1)?.title));
    terminal.type('N');
    await turn;
    assert.equal(keys(), '\x1b[200~hello\x1b[201~N\x1b[200~hello\x1b[201~\r');
  });

  it('keeps the turn open while a command is silent, and cancels it with Ctrl-C', async () => {
    await open(BASH);
    await shows(/ready>/);
    const cancel = new AbortController();
    const turn = ask(agent, `sh -c 'echo $$ > pid; exec sleep 600'`, cancel.signal);
    const file = path.join(host.cwd, 'pid');
    const pid = await until('the command', () => fs.existsSync(file) && Number(fs.readFileSync(file, 'utf8')));
    // A second agent's whole turn takes several times as long as the first one's would need to settle.
    const other = await BASH.open(host.context({ terminal: new AgentTerminal(processes), settleSeconds: () => 0.3 }));
    await ask(other, 'exit');
    cancel.abort();
    assert.equal((await turn).stopReason, 'cancelled');
    await allGone([pid]);
    await exchange('echo $((6 * 7))', /^42$/m);
  });

  it('reports what a program printed if it exits before reading', async () => {
    await open(terminalBackendFor('echo done early'));
    await exchange('Hello', /done early/);
  });

  it('reports a failing exit with the last of the screen, redacted', async () => {
    await open(BASH);
    awaited = /never/;
    const fault = await faultOf(ask(agent, 'echo https://ada:hunter22@example.invalid; exit 3'));
    assert.equal(fault.kind, 'crashed');
    assert.match(fault.message, /^Bash exited with code 3\..*example\.invalid/s);
    assert.doesNotMatch(fault.message, /hunter22/);
  });

  it('names a program that is missing', async () => {
    const fault = await faultOf(open(terminalBackend('None', { command: 'no-such-program' })));
    assert.equal(fault.kind, 'missing');
    assert.match(fault.message, /"no-such-program" could not start: it was not found on PATH/);
  });

  it('takes only a lone known command for an assistant', () => {
    const lines = {
      assistant: ['claude', 'A=1 /opt/bin/codex --model "a b"', "gemini -i 'a; b'"],
      program: [
        'bash',
        'claude; bash',
        'claude | sh',
        'claude "$(bash)"',
        'claude\nbash',
        'echo claude',
        'constructor',
      ],
    };
    for (const [kind, all] of Object.entries(lines)) {
      for (const line of all) assert.equal(terminalBackendFor(line).typesInto, kind, line);
    }
  });
});
