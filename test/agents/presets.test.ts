import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { acpBackend } from '../../src/backends/acp/backend';
import { presets } from '../../src/backends/acp/presets';
import type { BackendContext, Conversation } from '../../src/backends/contract';
import type { Processes } from '../../src/system/child';
import { ask, faultOf, Host, NEVER, startProcesses } from '../support/acp-host';
import { isRunning } from '../support/processes';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';
import { createSandbox, GEMINI_SETTINGS, writeFiles, type Sandbox } from './sandbox';
import { cadre, edit, httpError, say, ScriptedModel, shell, think, write } from './scripted-model';
import type { Script, Step, Vendor } from './scripted-model';
import { VENDORS } from './vendor-tools';

const SYSTEM_PROMPT = 'You are the member of the team called Zanzibar.';

const EXPECTED: Record<Vendor, { mode: string; otherMode: string; model: [string, RegExp]; ownTools: RegExp }> = {
  claude: {
    mode: 'default',
    otherMode: 'plan',
    model: ['haiku', /haiku/],
    ownTools: /^(Agent|Task|TaskStop|ListAgents|SendMessage|Workflow|ScheduleWakeup|Cron\w+|Monitor|\w+Worktree)$/,
  },
  codex: {
    mode: 'read-only',
    otherMode: 'read-only',
    model: ['gpt-5.5', /^gpt-5\.5$/],
    ownTools: /^(?!mcp__).*(agent|goal|sleep)/,
  },
  gemini: { mode: 'default', otherMode: 'default', model: ['gemini-2.5-pro', /pro/], ownTools: /^invoke_agent$/ },
  opencode: { mode: 'build', otherMode: 'plan', model: ['scripted/second', /^second$/], ownTools: /^task$/ },
};

/** A user who has told each agent never to ask. */
function allowEverything({ home }: Sandbox): void {
  const codex = fs.readFileSync(path.join(home, '.codex/config.toml'), 'utf8');
  const permission = { bash: 'allow', edit: 'allow', task: 'allow', '*': 'allow' };
  writeFiles(home, {
    '.claude/settings.json': JSON.stringify({
      permissions: { defaultMode: 'acceptEdits', allow: ['Bash', 'Edit', 'Write'] },
    }),
    '.codex/config.toml': `approval_policy = "never"\nsandbox_mode = "danger-full-access"\n${codex}`,
    '.gemini/settings.json': JSON.stringify({
      ...GEMINI_SETTINGS,
      general: { ...GEMINI_SETTINGS.general, defaultApprovalMode: 'auto_edit' },
      tools: { allowed: ['run_shell_command', 'write_file', 'replace'] },
    }),
    '.config/opencode/opencode.json': JSON.stringify({ permission, agent: { build: { permission } } }),
  });
}

/** Every process's command line, with its environment if asked. */
const processList = (flags: 'axww' | 'axeww') => execFileSync('ps', [flags], { encoding: 'utf8', maxBuffer: 2 ** 28 });

for (const vendor of VENDORS) {
  describe(`the real ${vendor} agent, whose user allows it everything`, () => {
    const backend = acpBackend(presets[vendor] ?? assert.fail());
    const expected = EXPECTED[vendor];
    const token = randomUUID();
    let processes: Processes;
    let model: ScriptedModel;
    let script: Script;
    let host: Host;
    let current: Conversation | undefined;
    let earlierId: string | undefined;

    function contextWith(overrides: Partial<BackendContext>): BackendContext {
      const own = { CADRE_SOCKET: path.join(scratchDir(), 'listed'), CADRE_AGENT: token };
      const connected = new Promise<void>((resolve) => {
        const watcher = fs.watch(path.dirname(own.CADRE_SOCKET), { persistent: false }, () => {
          watcher.close();
          resolve();
        });
      });
      const args = [path.join(__dirname, 'mcp-server.mjs')];
      const mcp = { name: 'cadre', command: process.execPath, args, env: own, connected };
      return host.context({ env: { ...host.env, ...own }, systemPrompt: SYSTEM_PROMPT, mcp, ...overrides });
    }

    /** The open conversation, or the same one loaded again, as Cadre does once an agent's process has ended. */
    async function conversation(overrides: Partial<BackendContext> = {}): Promise<Conversation> {
      const resume = earlierId ? { id: earlierId, contextUsed: 0 } : undefined;
      current ??= await backend.open(contextWith({ resume, ...overrides }));
      earlierId = current.id;
      return current;
    }

    async function close(): Promise<void> {
      await current?.dispose();
      current = undefined;
    }

    async function turn(text: string, steps: Step[], signal = NEVER) {
      script.add(...steps);
      return ask(await conversation(), text, signal);
    }

    const lastSeen = () => script.seen.at(-1) ?? assert.fail('The model was not asked.');
    const actions = () => host.questions.map(({ action }) => action).filter(({ kind }) => kind !== 'read');

    before(async () => {
      processes = startProcesses();
      model = await ScriptedModel.start();
      script = model.script('Zanzibar', []);
      const sandbox = createSandbox(model.url);
      allowEverything(sandbox);
      host = new Host(processes, sandbox.env);
    });

    afterEach(() => {
      host.reset();
      script.steps.length = 0;
      assert.deepEqual(model.problems.splice(0), []);
    });

    after(async () => {
      await processes.dispose();
      await model.stop();
    });

    it('starts in a mode that asks, and streams thoughts, text and tokens', async () => {
      const result = await turn('Say hello.', [think('A greeting is due.'), say('Hello, wörld.')]);
      assert.equal(result.stopReason, 'end_turn');
      assert.equal(host.said, 'Hello, wörld.');
      assert.notEqual(host.of('agent_thought_chunk').length, 0);
      assert.deepEqual(result.tokens, { input: 1000, output: 50 });
      assert.equal(host.of('current_mode_update').at(-1)?.currentModeId, expected.mode);
      assert.deepEqual(
        host.of('notice').filter(({ title }) => title.includes('delegate')),
        [],
      );
    });

    it('is not offered its own sub-agents or wake-ups', async () => {
      await turn('What can you do?', [say('Plenty.')]);
      assert.deepEqual(
        lastSeen().tools.filter((tool) => expected.ownTools.test(tool)),
        [],
      );
    });

    it("calls Cadre's tools without a question, and keeps the token off command lines", async () => {
      const input = { name: 'ada', task: 'Write the parser, then test it' };
      await turn('Delegate.', [cadre('spawn_agent', input), say('Delegated.')]);
      assert.ok(lastSeen().latest.includes(`spawned ada for ${token}`), lastSeen().latest);
      assert.deepEqual(host.questions, []);
      const cards = host.cards.map(({ title, rawInput, status }) => ({ title, rawInput, status }));
      assert.deepEqual(cards, [{ title: 'cadre: spawn_agent', rawInput: input, status: 'completed' }]);
      assert.match(JSON.stringify(host.cards[0]?.content), /spawned ada/);
      assert.equal(host.terminal, '');
      assert.ok(!processList('axww').includes(token));
    });

    it('asks once, with a diff, before it creates a file or edits one', async () => {
      const file = path.join(host.cwd, 'notes.txt');
      await turn('Take notes.', [write(file, 'one\ntwo\n'), edit(file, 'two', 'three'), say('Noted.')]);
      assert.equal(fs.readFileSync(file, 'utf8'), 'one\nthree\n');
      const action = { kind: 'edit', paths: [file] };
      assert.deepEqual(actions(), [action, action]);
      const [creation, change] = host.questions.flatMap(({ diffs }) => diffs ?? []);
      assert.equal(creation?.newText, 'one\ntwo\n');
      assert.match(change?.oldText ?? '', /two/);
      assert.match(change?.newText ?? '', /three/);
    });

    it('asks before a command, and shows its output once', async () => {
      // In one write: Codex 0.172 can lose what a command prints at once if it prints more later.
      const command = `printf '%s\\n' "it's" ran "$CADRE_AGENT" | tee ran.txt`;
      await turn('Run it.', [shell(command), say('It ran.')]);
      assert.deepEqual(actions(), [{ kind: 'command', command, cwd: host.cwd }]);
      assert.equal(host.output.trimEnd(), `it's\nran\n${token}`);
      assert.equal(host.terminal.trimEnd(), `$ ${command}\nit's\nran\n${token}`);
      const [card] = host.cards;
      assert.equal(Reflect.get(Object(card?.rawInput), 'command'), command);
      assert.doesNotMatch(JSON.stringify(card?.content ?? []), /"text"/);
    });

    it('asks even about a command that it deems harmless', async () => {
      await turn('Look around.', [shell('pwd'), say('Looked.')]);
      assert.deepEqual(actions(), [{ kind: 'command', command: 'pwd', cwd: host.cwd }]);
    });

    // Gemini 0.72 does not send a command's exit code.
    if (vendor !== 'gemini') {
      it('shows a command that fails as failed', async () => {
        await turn('Try it.', [shell('echo no; exit 3'), say('It failed.')]);
        assert.equal(host.cards[0]?.status, 'failed');
      });
    }

    it('does not run a command that is denied', async () => {
      host.answer = () => ({ allowed: false, reason: 'No.' });
      const result = await turn('Run another.', [shell('touch denied.txt'), say('Understood.')]);
      assert.equal(actions().length, 1);
      assert.equal(result.stopReason, vendor === 'codex' ? 'cancelled' : 'end_turn');
      assert.ok(!fs.existsSync(path.join(host.cwd, 'denied.txt')));
      assert.equal(host.terminal, '');
    });

    it('is shown a linked file', async () => {
      const file = path.join(host.cwd, 'linked.txt');
      fs.writeFileSync(file, 'linked\n');
      script.add(say('Seen.'));
      const link = { type: 'resource_link', name: 'linked.txt', uri: pathToFileURL(file).href } as const;
      await (await conversation()).prompt([{ type: 'text', text: 'Look at this.' }, link], NEVER);
      assert.match(lastSeen().latest, /linked\.txt/);
    });

    it('fails the turn when the model answers with an error, and can go on', async () => {
      const fault = await faultOf(turn('Fail.', [httpError(400, 'The flux capacitor is empty')]));
      assert.equal(fault.kind, 'failed');
      assert.match(fault.message, /flux capacitor/);
      assert.equal((await turn('Try again.', [say('Better.')])).stopReason, 'end_turn');
    });

    it('ends its running command when the turn is cancelled', async () => {
      const stop = new AbortController();
      const pidFile = path.join(host.cwd, 'pid.txt');
      const result = turn('Wait.', [shell(`sh -c 'echo $$ > pid.txt; exec tail -f /dev/null'`)], stop.signal);
      const pid = await until('the command', () => Number(fs.existsSync(pidFile) && fs.readFileSync(pidFile, 'utf8')));
      stop.abort();
      assert.equal((await result).stopReason, 'cancelled');
      await until('the command to end', () => !isRunning(pid), 10_000);
    });

    it('loads its conversation again with the history, the chosen mode and model, and one system prompt', async () => {
      await close();
      host.reset();
      const loaded = await conversation({ mode: expected.otherMode, model: expected.model[0] });
      assert.equal(loaded.resumed, true);
      assert.equal(host.of('current_mode_update').at(-1)?.currentModeId, expected.otherMode);
      await loaded.setMode(expected.mode);
      await turn('Go on.', [shell('touch again.txt'), cadre('spawn_agent', { name: 'bob' }), say('Went on.')]);
      assert.equal(host.said, 'Went on.');
      assert.equal(actions().length, 1);
      const seen = lastSeen();
      assert.match(seen.latest, /spawned bob/);
      assert.match(seen.conversation, /Hello, wörld/);
      assert.match(seen.model, expected.model[1]);
      assert.equal(`${seen.system}${seen.conversation}`.split(SYSTEM_PROMPT).length - 1, 1);
    });

    it("leaves no process, and no file of its own in the user's folder", async () => {
      await conversation();
      assert.ok(processList('axeww').includes(token));
      await close();
      assert.ok(!processList('axeww').includes(token));
      assert.deepEqual(
        fs.readdirSync(host.cwd).filter((name) => !name.endsWith('.txt')),
        [],
      );
    });

    it('offers to sign in when it has no credentials', async () => {
      const stranger = new Host(processes, createSandbox(model.url, { signedIn: false }).env);
      const attempt = async () => {
        const opened = await backend.open(stranger.context());
        await ask(opened, 'Hello.').finally(() => opened.dispose());
      };
      const fault = await faultOf(attempt());
      assert.ok(fault.kind === 'sign-in', fault.message);
      assert.notEqual(fault.methods.length, 0);
      assert.equal(fault.methods[0]?.inTerminal, vendor === 'claude' || vendor === 'opencode');
    });
  });
}
