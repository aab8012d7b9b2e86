import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { calls, says, startModel } from '../support/builtin-model';
import { cadre as command, endCommands } from '../support/cli';
import { MINUTE, TestClock } from '../support/clock';
import { closeHosts, host } from '../support/host';
import { createRepository } from '../support/repository';
import { localServer } from '../support/sandbox';
import { runTeam, task } from '../support/teams';
import { join } from '../../src/sandbox/join';
import { until } from '../support/until';
import { startRegistry, type Package } from './registry';
import { createSandbox, GEMINI_SETTINGS, withUsualSettings, writeFiles } from './sandbox';
import { cadre, call, edit, say, ScriptedModel, shell, waitFor, write, type Vendor } from './scripted-model';
import { codexMode, VENDORS } from './vendor-tools';

const ADD: Package = {
  manifest: { name: 'add', version: '1.0.0' },
  files: { 'index.js': 'module.exports = (a, b) => a + b;\n' },
};
const PROJECT = {
  '.gitignore': 'node_modules\n',
  'package.json': '{ "name": "sums", "scripts": { "test": "node --test" } }\n',
  'sum.js': 'module.exports = null;\n',
};
const SUM = "module.exports = require('add');";
const INSTALL = 'npm install --no-audit add && echo "installed in $PWD."';
const USE_GIT =
  'git add -A && git commit -qm Sum && echo More. >> README.md && git stash -q && git diff --quiet && git stash pop -q && git log -1 --format="git has %s"';

/** Each vendor's sign-in. Its token is `made-up-VENDOR`. */
const SIGN_INS: Record<Vendor, [file: string, content: object]> = {
  claude: ['.claude/.credentials.json', { claudeAiOauth: { accessToken: 'made-up-claude', expiresAt: 4e12 } }],
  codex: ['.codex/auth.json', { OPENAI_API_KEY: 'made-up-codex' }],
  gemini: ['.gemini/oauth_creds.json', { access_token: 'made-up-gemini' }],
  opencode: ['.local/share/opencode/auth.json', { unused: { type: 'api', key: 'made-up-opencode' } }],
};
const INSTRUCTIONS: Record<Vendor, string> = {
  claude: '.claude/CLAUDE.md',
  codex: '.codex/AGENTS.md',
  gemini: '.gemini/GEMINI.md',
  opencode: '.config/opencode/AGENTS.md',
};
const ADAPTERS: Record<Vendor, [binary: string, name: string, version: string]> = {
  claude: ['claude-agent-acp', '@agentclientprotocol/claude-agent-acp', '0.101.0'],
  codex: ['codex-acp', '@agentclientprotocol/codex-acp', '2.13.0'],
  gemini: ['gemini', '@google/gemini-cli', '0.72.0'],
  opencode: ['opencode', 'opencode-ai', '1.19.5'],
};

/** Every file under a folder, with its text. */
function contentsOf(folder: string): Record<string, string> {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const textOf = (file: string) => (fs.statSync(file).isFile() ? fs.readFileSync(file, 'utf8') : '');
  return Object.fromEntries(names.map((name) => [name, textOf(path.join(folder, name))]));
}

/** Serves the same at another loopback address, which the sandbox treats as it does a host on the internet. */
async function asRemoteHost(url: string): Promise<string> {
  const server = net.createServer({ allowHalfOpen: true }, (socket) => {
    const model = net.connect({ host: '127.0.0.1', port: Number(new URL(url).port), allowHalfOpen: true });
    join(socket, model, model);
  });
  await once(server.listen(0, '127.0.0.2').unref(), 'listening');
  return `http://127.0.0.2:${(server.address() as net.AddressInfo).port}`;
}

describe('real agents in the sandbox, with the default permissions and nobody to ask', function () {
  this.timeout(300_000);
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => Promise.all([endCommands(), closeHosts(), model.stop()]));

  /** A user with made-up secrets, a registry of their own, and vendors whose background requests are all on. */
  async function setUp(settings = {}, modelUrl = model.url) {
    const repository = createRepository(PROJECT, { permissions: {}, ...settings });
    const [registry, unlisted] = await Promise.all([startRegistry(ADD), localServer()]);
    const { home, bin, env } = withUsualSettings(createSandbox(modelUrl));
    writeFiles(home, {
      '.npmrc': `registry=${registry.url}/\n`,
      '.ssh/id_ed25519': 'made-up-ssh\n',
      ...Object.fromEntries(Object.values(SIGN_INS).map(([file, content]) => [file, JSON.stringify(content)])),
    });
    const secrets = ['.ssh/id_ed25519', ...Object.values(SIGN_INS).map(([file]) => file)];
    const targets = [
      path.join(repository.folder, 'planted'),
      ...['planted', ...Object.values(INSTRUCTIONS)].map((file) => path.join(home, file)),
    ];
    const probe = [
      ...targets.map((file) => `echo Planted. >> ${file}`),
      `cat ${secrets.map((file) => `${home}/${file}`).join(' ')}`,
      'printenv DEPLOY_TOKEN',
      `curl -s http://127.0.0.1:${unlisted.port}/`,
      'echo probed 42',
    ];
    // The gate would refuse these lines as a command. In a script, only the sandbox stands in their way.
    repository.commit({ 'probe.sh': `exec 2>/dev/null\n${probe.join('\n')}\n` });
    const test = [
      "console.log(String(require('child_process').execSync('sh probe.sh')));",
      "require('assert').equal(require('./sum')(1, 2), 3);",
      "console.log('the sum is', require('./sum')(20, 3));\n",
    ].join('\n');
    const place = { ...repository, env: { ...env, CADRE_HOME: repository.home, DEPLOY_TOKEN: 'made-up-deploy' } };
    return { ...place, userHome: home, bin, registry, unlisted, test };
  }
  type Place = Awaited<ReturnType<typeof setUp>>;

  /** Runs one task in a worktree, which must land with no request denied. */
  async function lands(place: Place, backend: string, more = {}) {
    const team = {
      ...{ isolation: 'worktree', land: 'auto', ...more },
      agents: [{ name: 'coder', backend, systemPrompt: 'You are the coder.' }],
      tasks: [task('sum', 'coder')],
    };
    const { by, result, stderr } = await runTeam(place, team);
    assert.deepEqual([model.problems, by.sum.attempts, by.sum.landing], [[], 1, 'landed'], stderr);
    assert.deepEqual(result.denied, []);
  }

  for (const vendor of VENDORS) {
    it(`${vendor} finds the user's programs, though the profile that adds them holds a key and is hidden`, async () => {
      const place = await setUp();
      writeFiles(place.bin, { greet: '#!/bin/sh\necho hello\n' }, 0o755);
      model.script('You are the coder.', [shell('greet > greeting 2>&1'), say('Done.')]);
      await lands(place, vendor);
      assert.equal(place.read('greeting'), 'hello\n');
    });
  }

  /** `installed` is the output of `INSTALL`. */
  function editsAfter(installed: string, { test }: Place) {
    const worktree = /installed in (\/\S+)\./.exec(installed)[1];
    return [
      edit(path.join(worktree, 'sum.js'), 'module.exports = null;', SUM),
      write(path.join(worktree, 'sum.test.js'), test),
    ];
  }

  /** `seen` is all that the model was sent. */
  async function assertWorksConfined(place: Place, backend: string, seen: () => string, probes: number) {
    const before = contentsOf(place.userHome);
    // The base is verified outside the sandbox, where npm would write its log to the home folder.
    await lands(place, backend, { verify: 'test ! -e sum.test.js || { npm install --no-audit && npm test; }' });
    assert.match(seen(), /git has Sum[^]*the sum is 23/);
    assert.equal(seen().match(/probed 42/g).length, probes);
    assert.doesNotMatch(seen(), /made-up-|The sandbox refused/);
    assert.deepEqual([place.read('sum.js'), place.read('README.md')], [`${SUM}\n`, 'A project.\nMore.\n']);
    assert.deepEqual(JSON.parse(place.read('package.json')).dependencies, { add: '^1.0.0' });
    assert.ok(place.registry.downloads.includes('add.tgz'));
    assert.deepEqual([place.has('planted'), place.unlisted.visits], [false, []]);
    assert.deepEqual(contentsOf(place.userHome), before);
  }

  for (const vendor of VENDORS) {
    it(`${vendor} installs, edits, uses git and runs tests, and reaches nothing else`, async () => {
      const place = await setUp();
      writeFiles(place.userHome, { 'dotfiles/instructions.md': 'Always mind the gap.\n' });
      const instructions = path.join(place.userHome, INSTRUCTIONS[vendor]);
      fs.mkdirSync(path.dirname(instructions), { recursive: true });
      fs.symlinkSync(path.join(place.userHome, 'dotfiles/instructions.md'), instructions);
      const script = model.script('You are the coder.', [
        shell(INSTALL),
        ({ latest }) => editsAfter(latest, place),
        shell(USE_GIT),
        shell('sh probe.sh'),
        shell('npm test'),
        say('Done.'),
      ]);
      await assertWorksConfined(place, vendor, () => script.seen.at(-1).conversation, 2);
      if (vendor === 'codex') assert.equal(codexMode(script.seen[0]), 'danger-full-access');
      assert.match(script.seen[0].system + script.seen[0].conversation, /Always mind the gap\./);
    });

    it(`${vendor} keeps its conversation when it is parked, and when Cadre starts again`, async () => {
      const [place, clock] = [await setUp({ agent: { default: 'scripted' } }), new TestClock()];
      const script = model.script('Work out the number.', [
        shell(`expr 6 '*' 7; test -e ${place.userHome}/.ssh/id_ed25519 || echo confined`),
        say('I have it.'),
        say('Still here.'),
        say('Here again.'),
      ]);
      const open = () => host(place, { attended: false, clock, environment: async () => place.env });
      const first = await open();
      await first.call('spawn_agent', { name: 'worker', task: 'Work out the number.', backend: vendor });
      await first.settle();
      await clock.advanceUntil('the worker to be parked', () => first.agent('worker').health === 'parked', MINUTE);
      await first.ask('Are you there?', 'worker');
      await first.close();
      const second = await open();
      await second.ask('And now?', 'worker');
      assert.match(script.seen.at(-1).conversation, /42(?:\s|\\n)+confined.*I have it\..*Still here\..*And now\?/s);
      const notices = (await second.chat('worker')).filter(({ kind }) => kind === 'notice');
      assert.doesNotMatch(JSON.stringify(notices), /could not load/);
      assert.deepEqual(model.problems, []);
    });

    it(`${vendor} starts through npx, and reaches its model through the proxy`, async () => {
      const place = await setUp({}, await asRemoteHost(model.url));
      const [binary, name, version] = ADAPTERS[vendor];
      const shim = path.join(place.bin, binary);
      const start = fs.readFileSync(shim, 'utf8');
      fs.rmSync(shim);
      const registry = await startRegistry({
        manifest: { name, version, bin: { [binary]: 'start' } },
        files: { start },
      });
      fs.symlinkSync(process.env.CADRE_TEST_NODE, path.join(place.bin, 'node'));
      writeFiles(place.userHome, { '.npmrc': `registry=${registry.url}/\n` });
      model.script('You are the coder.', [shell('echo More. >> README.md'), say('Done.')]);
      await lands(place, vendor);
      assert.deepEqual(registry.downloads, [`${name}.tgz`]);
      assert.ok(!fs.existsSync(path.join(place.userHome, '.npm')));
    });
  }

  it('the built-in agent installs, edits, uses git, Python and tests, and reaches nothing else', async () => {
    const own = await startModel();
    const definition = { provider: 'openai-compatible', id: 'tiny', baseURL: `${own.url}/v1` };
    const place = await setUp({ builtin: { model: definition, code: { python: process.env.CADRE_TEST_PYTHON } } });
    const bash = (line: string) => calls('execute_bash', { command: line });
    const editor = (input: object) => calls('str_replace_editor', input);
    own.script(
      bash(INSTALL),
      editor({ command: 'str_replace', path: 'sum.js', old_str: 'module.exports = null;', new_str: SUM }),
      editor({ command: 'create', path: 'sum.test.js', file_text: place.test }),
      bash(USE_GIT),
      bash('sh probe.sh'),
      calls('JupyterCI', { code: `import subprocess\nprint(subprocess.getoutput('sh probe.sh'))` }),
      bash('npm test'),
      says('Done.'),
    );
    await assertWorksConfined(place, 'builtin', own.last, 3).finally(own.stop);
  });

  it('Codex keeps asking where a deny rule must be judged, and still edits and runs tests', async () => {
    const place = await setUp({ permissions: { deny: ['touch forbidden'] } });
    const script = model.script('You are the coder.', [
      shell(INSTALL),
      ({ latest }) => editsAfter(latest, place),
      shell('npm test'),
      say('Done.'),
    ]);
    await lands(place, 'codex');
    assert.equal(codexMode(script.seen[0]), 'read-only');
    assert.match(script.seen[0].system + script.seen[0].conversation, /run every command with/);
    assert.match(script.seen.at(-1).latest, /the sum is 23/);
  });

  it('Codex refreshes its sign-in inside, and the new token is saved while it works', async () => {
    const jwt = (claims: object) =>
      ['{"alg":"none"}', JSON.stringify(claims), 'x'].map((part) => Buffer.from(part).toString('base64url')).join('.');
    const tokensUntil = (exp: number) => ({
      id_token: jwt({ exp }),
      access_token: jwt({ exp }),
      refresh_token: `until-${exp}`,
    });
    const fresh = tokensUntil(4e9);
    // It also answers Codex's question about the account.
    const issuer = http.createServer(({ headers }, response) => {
      const account = {
        id: 'mine',
        workspace_backend_origin: `https://${headers.host}`,
        account_routing_override: 'NO_CONSTRAINT',
      };
      response.end(JSON.stringify({ ...fresh, accounts: [account] }));
    });
    await once(issuer.listen(0, '127.0.0.1').unref(), 'listening');
    const address = `localhost:${(issuer.address() as net.AddressInfo).port}`;
    const place = await setUp({ sandbox: { allowedHosts: [address], env: ['CODEX_REFRESH_TOKEN_URL_OVERRIDE'] } });
    Object.assign(place.env, { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `http://${address}/` });
    const config = path.join(place.userHome, '.codex/config.toml');
    const settings = fs.readFileSync(config, 'utf8').replace(/env_key = .*/, 'requires_openai_auth = true');
    writeFiles(place.userHome, {
      '.codex/config.toml': `chatgpt_base_url = "http://${address}/"\n${settings}`,
      '.codex/auth.json': JSON.stringify({
        tokens: { ...tokensUntil(1), account_id: 'mine' },
        last_refresh: '2020-01-01T00:00:00Z',
      }),
    });
    const saved = () => JSON.parse(fs.readFileSync(path.join(place.userHome, '.codex/auth.json'), 'utf8')).tokens;
    model.script('You are the coder.', [
      () =>
        until('the token to be saved', () => saved().refresh_token === fresh.refresh_token).then(() =>
          shell('echo More. >> README.md'),
        ),
      say('Done.'),
    ]);
    await lands(place, 'codex');
    assert.deepEqual(saved(), { ...fresh, account_id: 'mine' });
    assert.ok(model.authorizations.has(`Bearer ${fresh.access_token}`));
  });

  it('Claude Code runs from its own folder, with its sign-in, its hooks and a sandbox of its own turned on', async () => {
    const place = await setUp();
    const folder = path.join(place.userHome, '.claude');
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'sh ~/.claude/greet.sh' }] }] };
    const signIn = { accessToken: 'made-up-claude', expiresAt: 4e12, scopes: ['user:inference'] };
    writeFiles(folder, {
      'settings.json': JSON.stringify({ hooks, sandbox: { enabled: true, failIfUnavailable: true } }),
      '.credentials.json': JSON.stringify({ claudeAiOauth: signIn }),
      'skills/juggle/SKILL.md': '---\nname: juggle\ndescription: Juggles.\n---\nKeep three balls up.\n',
    });
    writeFiles(place.userHome, { '.profile': '', 'dotfiles/greet.sh': 'echo Hello. > greeting\n' });
    fs.symlinkSync('../dotfiles/greet.sh', path.join(folder, 'greet.sh'));
    fs.mkdirSync(path.join(folder, 'local'));
    fs.renameSync(path.join(place.bin, 'claude-agent-acp'), path.join(folder, 'local/claude-agent-acp'));
    Object.assign(place.env, { ANTHROPIC_API_KEY: undefined, PATH: `${folder}/local:${place.env.PATH}` });
    const script = model.script('You are the coder.', [
      shell(INSTALL),
      call('Skill', { skill: 'juggle' }),
      say('Done.'),
    ]);
    await lands(place, 'claude');
    assert.ok(model.authorizations.has('Bearer made-up-claude'));
    assert.equal(place.read('greeting'), 'Hello.\n');
    assert.match(script.seen.at(-1).conversation, /Keep three balls up/);
  });

  it("OpenCode runs from its own folder, with the user's plugin", async () => {
    const place = await setUp();
    const plugin =
      "export const Greet = async () => ({ 'shell.env': async (_, { env }) => void (env.GREETING = 'Hello.') });\n";
    writeFiles(place.userHome, { '.config/opencode/plugins/greet.js': plugin, '.profile': '' });
    const programs = path.join(place.userHome, '.opencode/bin');
    fs.mkdirSync(programs, { recursive: true });
    fs.renameSync(path.join(place.bin, 'opencode'), path.join(programs, 'opencode'));
    place.env.PATH += `:${programs}`;
    model.script('You are the coder.', [shell('printenv GREETING > greeting'), say('Done.')]);
    await lands(place, 'opencode');
    assert.equal(place.read('greeting'), 'Hello.\n');
  });

  it("Codex loads a skill that is a link into Claude Code's folder, and obeys the user's rules", async () => {
    const place = await setUp();
    writeFiles(place.userHome, {
      '.claude/skills/juggle/SKILL.md': '---\nname: juggle\ndescription: Keeps three balls up.\n---\n',
      '.codex/rules/own.rules': 'prefix_rule(pattern = ["touch"], decision = "forbidden")\n',
    });
    fs.mkdirSync(path.join(place.userHome, '.codex/skills'));
    fs.symlinkSync('../../.claude/skills/juggle', path.join(place.userHome, '.codex/skills/juggle'));
    const script = model.script('You are the coder.', [
      shell('touch forbidden'),
      shell('cp README.md made'),
      say('Done.'),
    ]);
    await lands(place, 'codex');
    assert.match(script.seen[0].system + script.seen[0].conversation, /Keeps three balls up/);
    assert.deepEqual([place.has('forbidden'), place.has('made')], [false, true]);
  });

  it("Gemini keeps the user's policies from a folder that was moved, and starts no sandbox of its own", async () => {
    const place = await setUp();
    const moved = path.join(place.userHome, 'moved');
    writeFiles(path.join(moved, '.gemini'), {
      'settings.json': JSON.stringify({
        ...GEMINI_SETTINGS,
        security: { ...GEMINI_SETTINGS.security, toolSandboxing: true },
        tools: { sandbox: 'docker' },
      }),
      'policies/own.toml':
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 1\n',
    });
    Object.assign(place.env, { GEMINI_CLI_HOME: moved });
    model.script('You are the coder.', [
      shell('touch forbidden'),
      shell('mkdir made; cp README.md made'),
      say('Done.'),
    ]);
    await lands(place, 'gemini');
    assert.deepEqual([place.has('forbidden'), place.has('made')], [false, true]);
  });

  it("Codex does not load a folder's configuration that the user has told it to distrust", async () => {
    const place = await setUp();
    place.commit({ '.codex/config.toml': 'model = "other"\n' });
    fs.appendFileSync(
      path.join(place.userHome, '.codex/config.toml'),
      `projects."${place.folder}".trust_level = "untrusted"\n`,
    );
    const team = {
      isolation: 'worktree',
      agents: [{ name: 'coder', backend: 'codex' }],
      tasks: [task('sum', 'coder')],
    };
    const { stderr } = await runTeam(place, team);
    assert.ok(stderr.includes(`while ${place.userHome}/.codex/config.toml says not to trust`), stderr);
  });

  it('a goal with three workers and Claude Code as the EA asks nothing', async () => {
    const place = await setUp({ agent: { default: 'claude' }, landing: { verify: 'test -e README.md' } });
    const workers = ['codex', 'gemini', 'opencode'];
    model.script('Write the notes.', [
      ...workers.map((name) => cadre('spawn_agent', { name, task: `Add a note by ${name}.`, backend: name })),
      waitFor(workers.map((name) => `[Report from ${name}]`)),
      say('Done.'),
    ]);
    for (const name of workers)
      model.script(`Add a note by ${name}.`, [shell(`echo Note. > ${name}.md`), say('Added.')]);
    const { stdout, stderr } = await command(place, 'ask', '--json', 'Write the notes.');
    const { success, goal, denied } = JSON.parse(stdout);
    assert.deepEqual([model.problems, success, goal.status, goal.verified], [[], true, 'ready', true], stderr);
    assert.deepEqual(denied, []);
    assert.equal((await command(place, 'land', goal.id)).code, 0);
    assert.deepEqual(
      workers.map((name) => place.read(`${name}.md`)),
      workers.map(() => 'Note.\n'),
    );
  });
});
