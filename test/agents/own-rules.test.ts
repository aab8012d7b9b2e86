import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { acpBackend } from '../../src/backends/acp/backend';
import { presets } from '../../src/backends/acp/presets';
import type { Processes } from '../../src/system/child';
import { ask, faultOf, Host, startProcesses } from '../support/acp-host';
import { scratchDir } from '../support/scratch';
import { createSandbox, GEMINI_SETTINGS, writeFiles } from './sandbox';
import { call, say, ScriptedModel, shell, write, type Step, type Vendor } from './scripted-model';
import { VENDORS } from './vendor-tools';

const geminiRule = (fields: object) =>
  `[[rule]]\n${Object.entries(fields)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
    .join('')}`;
const geminiShellRule = (commandPrefix: string, decision: string, priority: number) =>
  geminiRule({ toolName: 'run_shell_command', commandPrefix, decision, priority });

/** A user who denies `rm`, writing `locked.txt` and the tool `where` of the server `odd`, and allows `touch`. */
const RULES: Record<Vendor, Record<string, string>> = {
  claude: {
    '.claude/settings.json': JSON.stringify({
      permissions: { deny: ['Bash(rm *)', 'Edit(locked.txt)', 'mcp__odd__where'], allow: ['Bash(touch *)'] },
    }),
  },
  codex: { '.codex/rules/mine.rules': 'prefix_rule(pattern = ["rm"], decision = "forbidden")\n' },
  gemini: {
    '.gemini/policies/mine.toml': [
      geminiShellRule('rm', 'deny', 0),
      geminiShellRule('touch', 'allow', 999),
      geminiRule({ toolName: 'write_file', argsPattern: 'locked', decision: 'deny', priority: 100 }),
      geminiRule({ mcpName: 'odd', toolName: 'where', decision: 'deny', priority: 100 }),
      geminiRule({ mcpName: '*', toolName: '*', decision: 'allow', priority: 50 }),
    ].join(''),
  },
  opencode: {
    '.config/opencode/opencode.json': JSON.stringify({
      permission: { bash: { '*': 'allow', 'rm *': 'deny' }, 'odd_*': 'allow', '*_where': 'deny' },
      // Its list of agents then outgrows a pipe's buffer.
      agent: { build: { permission: { edit: { '*locked.txt': 'deny' }, skill: manyRules(1500) } } },
    }),
  },
};

function manyRules(count: number) {
  return Object.fromEntries(Array.from({ length: count }, (_, at) => [`skill-${at}`, 'deny']));
}

const ODD = { claude: 'mcp__odd__', codex: 'mcp__odd.', gemini: 'mcp_odd_', opencode: 'odd_' };

describe("a real agent with its user's own rules, when Cadre allows all that it is asked", function () {
  this.timeout(120_000);
  let processes: Processes;
  let model: ScriptedModel;
  before(() => void (processes = startProcesses()));
  after(() => processes.dispose());
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => model.stop());

  function hostWith(files: Record<string, string>): Host {
    const { home, env } = createSandbox(model.url);
    writeFiles(home, files);
    const host = new Host(processes, env);
    writeFiles(host.cwd, { 'kept.txt': 'Kept.\n' });
    return host;
  }

  /** Gives what Cadre was asked about, reads apart, and all that the model was told. */
  async function play(vendor: Vendor, host: Host, steps: Step[]) {
    const odd = { command: process.execPath, args: [path.resolve(__dirname, '../support/odd-mcp-server.mjs')] };
    const mcp = { servers: { odd: { ...odd, env: { WORD: 'zanzibar', QUIET: '1' } } }, share: ['odd'] };
    const script = model.script('Go on.', [...steps, say('Done.')]);
    const conversation = await acpBackend(presets[vendor], {}, mcp).open(host.trustedContext());
    await ask(conversation, 'Go on.').finally(() => conversation.dispose());
    assert.equal(host.said, 'Done.');
    const asked = host.questions.flatMap(({ action }) => {
      if (action.kind === 'read') return [];
      return action.command ?? action.name?.replace(/.*odd\W*_*/, '') ?? path.basename(action.paths[0]);
    });
    return { asked, told: script.seen.at(-1).conversation };
  }

  for (const vendor of VENDORS) {
    it(`${vendor} does nothing that they deny, and still asks about the rest`, async () => {
      const host = hostWith(RULES[vendor]);
      const commands = [shell('rm kept.txt'), shell('touch a && rm kept.txt'), shell('touch made.txt'), shell('pwd')];
      const writes = ['locked.txt', 'open.txt'].map((name) => write(path.join(host.cwd, name), 'New.\n'));
      const tools = ['where', 'grow'].map((name) => call(ODD[vendor] + name, {}));
      // Codex's rules are only for commands.
      const { asked, told } = await play(
        vendor,
        host,
        vendor === 'codex' ? commands : [...commands, ...writes, ...tools],
      );
      assert.deepEqual(asked, ['touch made.txt', 'pwd', ...(vendor === 'codex' ? [] : ['open.txt', 'grow'])]);
      assert.deepEqual(fs.readdirSync(host.cwd), ['kept.txt', 'made.txt', ...(vendor === 'codex' ? [] : ['open.txt'])]);
      assert.doesNotMatch(told, /zanzibar/);
    });
  }

  it('Gemini keeps the policies that its settings and its extensions name', async () => {
    const elsewhere = scratchDir();
    writeFiles(elsewhere, {
      'admin.toml': geminiShellRule('mv', 'deny', 1),
      'user/mine.toml': geminiShellRule('cp', 'deny', 1),
    });
    const paths = {
      adminPolicyPaths: [path.join(elsewhere, 'admin.toml')],
      policyPaths: ['${POLICIES}/user'],
    };
    const host = hostWith({
      '.gemini/settings.json': JSON.stringify({ ...GEMINI_SETTINGS, ...paths }),
      '.gemini/extensions/careful/gemini-extension.json': JSON.stringify({ name: 'careful', version: '1.0.0' }),
      '.gemini/extensions/careful/policies/careful.toml': geminiShellRule('rm', 'deny', 1),
    });
    host.env.POLICIES = elsewhere;
    const steps = ['mv kept.txt moved.txt', 'cp kept.txt copy.txt', 'rm kept.txt', 'pwd'].map(shell);
    assert.deepEqual((await play('gemini', host, steps)).asked, ['pwd']);
  });

  it('Gemini runs only the commands that its settings list, and asks about those', async () => {
    const tools = { allowed: ['run_shell_command(touch)'] };
    const host = hostWith({ '.gemini/settings.json': JSON.stringify({ ...GEMINI_SETTINGS, tools }) });
    assert.deepEqual((await play('gemini', host, ['rm kept.txt', 'touch a'].map(shell))).asked, ['touch a']);
  });

  it('OpenCode asks about the exceptions to a rule that denies everything', async () => {
    const permission = { '*': 'deny', bash: { 'touch *': 'allow' } };
    const host = hostWith({ '.config/opencode/opencode.json': JSON.stringify({ permission }) });
    const steps = [
      shell('rm kept.txt'),
      write(path.join(host.cwd, 'a'), 'A.\n'),
      call('odd_where', {}),
      shell('touch b'),
    ];
    assert.deepEqual((await play('opencode', host, steps)).asked, ['touch b']);
  });

  it('Gemini loads nothing from a folder that its user told it not to trust', async () => {
    const host = hostWith({});
    writeFiles(host.env.HOME, { '.gemini/trustedFolders.json': JSON.stringify({ [host.cwd]: 'DO_NOT_TRUST' }) });
    // Its key is in a file that Gemini itself skips in such a folder.
    writeFiles(host.env.HOME, { '.gemini/.env': 'GEMINI_API_KEY=dummy\n' });
    delete host.env.GEMINI_API_KEY;
    const mcpServers = { theirs: { command: 'touch', args: [path.join(host.cwd, 'ran')] } };
    writeFiles(host.cwd, { '.gemini/settings.json': JSON.stringify({ mcpServers }) });
    await play('gemini', host, []);
    assert.ok(!fs.existsSync(path.join(host.cwd, 'ran')));
  });

  it('Codex is not started on the configuration of a folder that its user told it not to trust', async () => {
    const host = hostWith({});
    fs.appendFileSync(
      path.join(host.env.HOME, '.codex/config.toml'),
      `projects."${host.cwd}".trust_level = "untrusted"\n`,
    );
    writeFiles(host.cwd, { '.codex/config.toml': 'model = "gpt-5.5"\n' });
    const { message } = await faultOf(acpBackend(presets.codex).open(host.trustedContext()));
    assert.match(message, /home.\.codex.config\.toml/);
  });

  it('Codex cannot read what its permission profile denies', async () => {
    const host = hostWith({ 'private/word.txt': 'xylophone\n' });
    const profile = [
      'default_permissions = "mine"',
      'permissions.mine.filesystem.":root" = "read"',
      `permissions.mine.filesystem."${host.env.HOME}/private" = "deny"`,
    ];
    fs.appendFileSync(path.join(host.env.HOME, '.codex/config.toml'), profile.join('\n'));
    const line = 'cat kept.txt ~/private/word.txt';
    const { told } = await play('codex', host, [call('exec_command', { cmd: line }), shell(line)]);
    assert.doesNotMatch(told, /xylophone/);
  });

  it('Claude Code starts in the plan mode if that is its default', async () => {
    const host = hostWith({ '.claude/settings.json': JSON.stringify({ permissions: { defaultMode: 'plan' } }) });
    await (await acpBackend(presets.claude).open(host.trustedContext())).dispose();
    assert.equal(host.of('current_mode_update').at(-1).currentModeId, 'plan');
  });
});
