import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { presets } from '../../src/backends/acp/presets';
import { isListed } from '../../src/sandbox/hosts';
import type { Needs } from '../../src/sandbox/sandboxes';
import { writeFiles } from '../agents/sandbox';
import { scratchDir } from '../support/scratch';

describe('what a preset needs in the sandbox', () => {
  let home: string, stateDir: string, opened: Needs[];
  beforeEach(() => ([home, stateDir, opened] = [scratchDir(), scratchDir(), []]));
  afterEach(() => Promise.all(opened.map((needs) => needs.onEnd())));

  async function needsOf(vendor: string, files: Record<string, string | object> = {}, env = {}) {
    for (const [name, content] of Object.entries(files))
      writeFiles(home, { [name]: typeof content === 'string' ? content : JSON.stringify(content) });
    opened.push(await presets[vendor].needsInSandbox({ cwd: scratchDir(), stateDir, env: { HOME: home, ...env } }));
    return opened.at(-1);
  }
  const reaches = ({ hosts }: Needs, ...names: string[]) => names.map((name) => isListed(name, hosts));
  const keeps = ({ keys }: Needs, ...names: string[]) => names.map((name) => keys.includes(name));

  it("finds Claude Code's model in its settings, and keeps cloud keys only for Bedrock", async () => {
    const plain = await needsOf('claude', {
      '.claude/settings.json': { env: { ANTHROPIC_BASE_URL: 'https://gateway.test/v1' } },
    });
    assert.deepEqual(reaches(plain, 'gateway.test', 'api.anthropic.com', 'github.com'), [true, true, false]);
    assert.deepEqual(keeps(plain, 'ANTHROPIC_API_KEY', 'AWS_SECRET_ACCESS_KEY'), [true, false]);
    const cloud = await needsOf('claude', {}, { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-1' });
    assert.deepEqual(reaches(cloud, 'bedrock-runtime.eu-west-1.amazonaws.com'), [true]);
    assert.deepEqual(keeps(cloud, 'AWS_SECRET_ACCESS_KEY'), [true]);
  });

  it('gives Codex only the provider that it uses', async () => {
    const provider = (name: string) =>
      `[model_providers.${name}]\nbase_url = "https://${name}.test"\nenv_key = "${name}_KEY"\n`;
    const needs = await needsOf('codex', {
      '.codex/config.toml': `model_provider = "a"\n${provider('a')}${provider('b')}`,
    });
    assert.deepEqual(reaches(needs, 'a.test', 'b.test'), [true, false]);
    assert.deepEqual(keeps(needs, 'a_KEY', 'b_KEY', 'OPENAI_API_KEY'), [true, false, false]);
  });

  it("takes only Gemini's own variables from the .env in the home folder", async () => {
    const needs = await needsOf('gemini', {
      '.env': 'GEMINI_API_KEY=own\nGOOGLE_GEMINI_BASE_URL=https://gateway.test\nDEPLOY_TOKEN=other\n',
    });
    assert.deepEqual(reaches(needs, 'gateway.test'), [true]);
    assert.deepEqual([needs.env.GEMINI_API_KEY, needs.env.DEPLOY_TOKEN], ['own', undefined]);
  });

  it('gives OpenCode the providers that are set up or signed in to, and no other', async () => {
    const own = { options: { baseURL: '{env:OWN_URL}', apiKey: '{env:OWN_KEY}' } };
    const listed = (name: string) => ({ api: `https://${name}.test`, env: [`${name}_TOKEN`] });
    const files = {
      '.config/opencode/opencode.json': { model: 'chosen/big', provider: { own }, disabled_providers: ['openai'] },
      '.local/share/opencode/auth.json': { signed: { type: 'api', key: 'made-up' } },
      '.cache/opencode/models.json': { chosen: listed('chosen'), signed: listed('signed'), unused: listed('unused') },
    };
    const needs = await needsOf('opencode', files, {
      OWN_URL: 'https://own.test',
      OPENAI_API_KEY: 'a',
      unused_TOKEN: 'b',
    });
    assert.deepEqual(reaches(needs, 'own.test', 'chosen.test', 'signed.test', 'unused.test'), [
      true,
      true,
      true,
      false,
    ]);
    assert.deepEqual(keeps(needs, 'OWN_KEY', 'chosen_TOKEN'), [true, true]);
    assert.deepEqual(keeps(needs, 'signed_TOKEN', 'unused_TOKEN', 'OPENAI_API_KEY'), [false, false, false]);
  });

  it('shows the settings of a folder that was moved, and not its sign-in or conversations', async () => {
    const files = { 'moved/config.toml': '', 'moved/auth.json': {}, 'moved/sessions/one.jsonl': '' };
    const needs = await needsOf('codex', files, { CODEX_HOME: path.join(home, 'moved') });
    assert.deepEqual(needs.read, [path.join(home, 'moved/config.toml')]);
    assert.equal(needs.links[path.join(needs.env.CODEX_HOME, 'config.toml')], path.join(home, 'moved/config.toml'));
  });

  it('drops the settings that an agent left in its home without following a link, and keeps its conversation', async () => {
    const own = (await needsOf('claude', { '.claude.json': { mine: true }, 'precious/file': 'Kept.' })).env
      .CLAUDE_CONFIG_DIR;
    writeFiles(own, { 'settings.json': '{}', 'projects/one.jsonl': '' });
    fs.symlinkSync(path.join(home, 'precious'), path.join(own, 'skills'));
    fs.rmSync(path.join(own, '.claude.json'));
    fs.symlinkSync(path.join(home, 'precious/file'), path.join(own, '.claude.json'));
    await needsOf('claude');
    assert.deepEqual(fs.readdirSync(own).sort(), ['.claude.json', 'projects']);
    assert.equal(fs.readFileSync(path.join(home, 'precious/file'), 'utf8'), 'Kept.');
  });

  it("leads other programs to their own folders where it moves OpenCode's", async () => {
    const { env } = await needsOf('opencode', { '.config/git/ignore': '*.log' });
    assert.equal(fs.readFileSync(path.join(env.XDG_CONFIG_HOME, 'git/ignore'), 'utf8'), '*.log');
  });

  const SIGN_INS: Record<string, [file: string, signIn: (token: string) => object]> = {
    claude: [
      '.claude/.credentials.json',
      (token) => ({ claudeAiOauth: { accessToken: token, refreshToken: token, expiresAt: token.length } }),
    ],
    codex: [
      '.codex/auth.json',
      (token) => ({ tokens: { id_token: token, access_token: token, refresh_token: token }, last_refresh: token }),
    ],
    gemini: [
      '.gemini/oauth_creds.json',
      (token) => ({ access_token: token, refresh_token: 'same', expiry_date: token.length }),
    ],
    opencode: [
      '.local/share/opencode/auth.json',
      (token) => ({ openai: { type: 'oauth', access: token, refresh: token, expires: token.length } }),
    ],
  };
  for (const [vendor, [file, signIn]] of Object.entries(SIGN_INS)) {
    it(`saves the tokens that ${vendor} has refreshed`, async () => {
      const needs = await needsOf(vendor, { [file]: signIn('old') });
      const copy = needs.write.map((folder) => path.join(folder, path.basename(file))).find(fs.existsSync);
      fs.writeFileSync(copy, JSON.stringify({ ...signIn('fresh'), setting: 'planted' }));
      await needs.onEnd();
      assert.deepEqual(JSON.parse(fs.readFileSync(path.join(home, file), 'utf8')), signIn('fresh'));
    });
  }
});
