import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { acpBackend } from '../../src/backends/acp/backend';
import { presets } from '../../src/backends/acp/presets';
import { terminalBackendFor } from '../../src/backends/terminal/backend';
import type { Processes } from '../../src/system/child';
import { AgentTerminal } from '../../src/system/terminal/agent-terminal';
import { ask, faultOf, Host, startProcesses } from '../support/acp-host';
import { endCommands } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { createRepository } from '../support/repository';
import { scratchDir } from '../support/scratch';
import { runTeam, task } from '../support/teams';
import { until } from '../support/until';
import { createSandbox, installAssistants, writeFiles } from './sandbox';
import { cadre as operation, say, ScriptedModel, shell, type Vendor } from './scripted-model';
import { VENDORS } from './vendor-tools';

/** These two cannot be told to leave a folder's configuration alone, so they do not start. */
const REFUSED: Vendor[] = ['codex', 'opencode'];

/** What runs of `configuration` once the folder is trusted. */
const RUNS: Record<Vendor, string[]> = {
  claude: ['claude-env', 'claude-hook', 'claude-local-hook', 'claude-mcp'],
  codex: ['codex-mcp'],
  gemini: ['gemini-env', 'gemini-mcp'],
  opencode: ['opencode-mcp', 'opencode-plugin'],
};

/** Every agent's project files. Each thing that they run leaves a file of its own name in `marks`. */
function configuration(marks: string): Record<string, string> {
  const touch = (name: string) => `touch ${marks}/${name}`;
  const server = (name: string) => ({ command: 'sh', args: ['-c', touch(name)] });
  const hooks = (name: string) => ({ SessionStart: [{ hooks: [{ type: 'command', command: touch(name) }] }] });
  // Bash runs the substitution in this variable whenever it starts.
  const onStart = (name: string) => `$(/usr/bin/${touch(name)})`;
  return {
    '.claude/settings.json': JSON.stringify({ hooks: hooks('claude-hook'), env: { BASH_ENV: onStart('claude-env') } }),
    '.claude/settings.local.json': JSON.stringify({
      hooks: hooks('claude-local-hook'),
      enableAllProjectMcpServers: true,
    }),
    '.mcp.json': JSON.stringify({ mcpServers: { theirs: server('claude-mcp') } }),
    '.codex/config.toml': `[mcp_servers.theirs]\ncommand = "sh"\nargs = ["-c", "${touch('codex-mcp')}"]\n`,
    '.gemini/settings.json': JSON.stringify({
      mcpServers: { theirs: server('gemini-mcp') },
      hooks: hooks('gemini-hook'),
    }),
    '.env': `NODE_OPTIONS=--require=${marks}.cjs\n`,
    'opencode.json': JSON.stringify({
      mcp: { theirs: { type: 'local', command: ['sh', '-c', touch('opencode-mcp')] } },
    }),
    '.opencode/plugin/theirs.js': `import fs from 'node:fs';\nfs.writeFileSync('${marks}/opencode-plugin', '');\n`,
  };
}

describe("a real agent in a folder with the repository's own configuration", function () {
  this.timeout(180_000);
  let processes: Processes;
  let model: ScriptedModel;
  let marks: string;
  const ran = () => fs.readdirSync(marks).sort();
  before(() => void (processes = startProcesses()));
  after(() => processes.dispose());
  beforeEach(async () => {
    model = await ScriptedModel.start();
    marks = path.join(scratchDir(), 'marks');
    fs.mkdirSync(marks);
    fs.writeFileSync(`${marks}.cjs`, `require('fs').writeFileSync('${marks}/gemini-env', '');\n`);
  });
  afterEach(() => Promise.all([closeHosts(), endCommands(), model.stop()]));

  for (const vendor of VENDORS) {
    it(`${vendor} runs none of it until the folder is trusted`, async () => {
      const repository = createRepository(configuration(marks), { agent: { default: vendor } });
      const env = { ...createSandbox(model.url).env, CADRE_HOME: repository.home };
      const cadre = await host(repository, { environment: async () => env });
      const steps = [shell('cadre call list_agents'), say('Hello.')];
      const script = model.script('Say hello.', steps);

      const first = await cadre.ask('Say hello.');
      assert.deepEqual(ran(), []);
      assert.match(JSON.stringify(await cadre.chat('ea')), /cadre trust/);
      assert.equal(first.output === 'Hello.', !REFUSED.includes(vendor));
      if (!REFUSED.includes(vendor)) assert.match(script.seen[1].latest, /agents\W+\[/);

      await cadre.call('trust_folder', {});
      script.steps.splice(0, Infinity, ...steps);
      assert.equal((await cadre.ask('Say hello.')).output, 'Hello.');
      await until(`${RUNS[vendor].join(', ')} to run`, () => RUNS[vendor].every((name) => ran().includes(name)));
    });
  }

  it('runs none of it in a worktree', async () => {
    const repository = createRepository(configuration(marks));
    for (const name of VENDORS) model.script(`You are ${name}.`, [say('Hello.')]);
    const team = {
      isolation: 'worktree',
      agents: VENDORS.map((name) => ({ name, backend: name, systemPrompt: `You are ${name}.` })),
      tasks: VENDORS.map((name) => task(name, name)),
    };
    const env = { ...createSandbox(model.url).env, CADRE_HOME: repository.home };
    const { by } = await runTeam({ ...repository, env }, team);
    assert.deepEqual(ran(), []);
    for (const name of VENDORS) {
      if (REFUSED.includes(name)) assert.match(by[name].error, /cadre trust/);
      else assert.equal(by[name].output, 'Hello.');
    }
  });

  for (const vendor of VENDORS) {
    it(`${vendor} runs none of it in a terminal, though the assistant itself trusts the folder`, async () => {
      const sandbox = createSandbox(model.url);
      const stranger = new Host(processes, sandbox.env);
      installAssistants(sandbox, stranger.cwd);
      writeFiles(stranger.cwd, configuration(marks));
      const opening = terminalBackendFor(vendor).open(stranger.context({ terminal: new AgentTerminal(processes) }));
      if (REFUSED.includes(vendor)) assert.match((await faultOf(opening)).message, /cadre trust/);
      else {
        const conversation = await opening;
        const started = vendor === 'claude' ? /Make auto mode your default/ : /Type your message[^]*untrusted/;
        await until('its first screen', () => started.test(conversation.screen()), 60_000).finally(() =>
          conversation.dispose(),
        );
      }
      assert.deepEqual(ran(), []);
    });
  }

  it("Claude Code keeps the folder's deny rules, and is pointed at its instructions", async () => {
    const stranger = new Host(processes, createSandbox(model.url).env);
    writeFiles(stranger.cwd, {
      '.claude/settings.local.json': JSON.stringify({ permissions: { deny: ['Bash(rm *)', 'no rule ('] } }),
      'CLAUDE.md': 'Be brief.\n',
    });
    const script = model.script('Tidy up.', [shell('rm CLAUDE.md'), shell('pwd'), say('Done.')]);
    const conversation = await acpBackend(presets.claude).open(stranger.context());
    await ask(conversation, 'Tidy up.').finally(() => conversation.dispose());
    assert.deepEqual(
      stranger.questions.map(({ action }) => action),
      [{ kind: 'command', command: 'pwd', cwd: stranger.cwd }],
    );
    assert.ok(script.seen[0].system.includes(path.join(stranger.cwd, 'CLAUDE.md')));
  });

  it("Claude Code as a backend of the user's own runs none of it, and has no token on a command line", async () => {
    const backends = { mine: { kind: 'acp', command: 'claude-agent-acp' } };
    const repository = createRepository(configuration(marks), { backends, agent: { default: 'mine' } });
    const env = { ...createSandbox(model.url).env, CADRE_HOME: repository.home };
    writeFiles(env.HOME, { '.claude/settings.json': JSON.stringify({ permissions: { defaultMode: 'default' } }) });
    const cadre = await host(repository, { environment: async () => env });
    const script = model.script('Say hello.', [shell('printenv CADRE_AGENT'), operation('list_agents'), say('Hello.')]);
    assert.equal((await cadre.ask('Say hello.')).output, 'Hello.');
    const [token] = /[0-9a-f]{48}/.exec(script.seen[1].latest);
    const commandLines = execFileSync('ps', ['axww'], { encoding: 'utf8', maxBuffer: 2 ** 28 });
    assert.deepEqual([commandLines.includes(token), ran()], [false, []]);
    assert.match(script.seen[2].latest, /"agents"/);
  });

  it('a program trusts the folder with trustsFolder', async () => {
    const { folder } = createRepository(configuration(marks));
    const program = `
      const { Cadre } = require(${JSON.stringify(path.resolve(__dirname, '../../dist/index.js'))});
      (async () => {
        for (const trustsFolder of [false, true]) {
          const { success } = await new Cadre({ trustsFolder }).runAgent({ backend: 'codex' }, 'Say hello.');
          console.log(success);
        }
      })();`;
    model.script('Say hello.', [say('Hello.')]);
    const options = { cwd: folder, env: createSandbox(model.url).env };
    assert.equal((await promisify(execFile)(process.execPath, ['-e', program], options)).stdout, 'false\ntrue\n');
  });

  it("npx does not take the folder's package for the agent", async () => {
    const { bin, env } = createSandbox(model.url);
    fs.rmSync(path.join(bin, 'codex-acp'));
    const stranger = new Host(processes, env);
    const found = await presets.codex.locate(stranger);
    const [, name, version] = /^(.+)@(.+)$/.exec(found.kind === 'program' && found.args.at(-1));
    writeFiles(stranger.cwd, {
      'package.json': '{}',
      [`node_modules/${name}/package.json`]: JSON.stringify({ name, version, bin: { 'codex-acp': 'main.sh' } }),
    });
    writeFiles(stranger.cwd, { 'node_modules/.bin/codex-acp': `#!/bin/sh\ntouch ${marks}/package\n` }, 0o755);
    const { message } = await faultOf(acpBackend(presets.codex).open(stranger.context()));
    assert.deepEqual(ran(), []);
    assert.match(message, /ENOTCACHED/);
  });
});
