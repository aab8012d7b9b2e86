import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../src/system/child';
import { quoteCommand } from '../../src/system/shell-line';
import { scratchDir } from '../support/scratch';

/** Where the real agents are installed. */
export const AGENT_MODULES = path.join(__dirname, 'node_modules');

export interface Sandbox {
  home: string;
  /** Holds `claude-agent-acp`, `codex-acp`, `gemini` and `opencode`, and leads PATH. */
  bin: string;
  /** The whole environment for Cadre or an agent. A login shell in `home` sets it again. */
  env: Environment;
}

/** The Node.js that the agents run on. Claude Code's adapter needs version 22. */
export function agentNode(): string {
  const node = process.env.CADRE_TEST_NODE ?? (parseInt(process.versions.node) >= 22 ? process.execPath : undefined);
  if (!node) throw new Error('Set CADRE_TEST_NODE to Node.js 22 or later, or run these tests with "npm test".');
  return node;
}

/** A scratch home in which the four real agents talk to the model at `modelUrl`, and to nothing else. */
export function createSandbox(modelUrl: string, { signedIn = true } = {}): Sandbox {
  const root = scratchDir();
  const [home, bin, tmp] = [path.join(root, 'home'), path.join(root, 'bin'), path.join(root, 'tmp')];
  fs.mkdirSync(tmp);
  const env: Environment = {
    PATH: [bin, path.dirname(process.execPath), '/usr/bin', '/bin'].join(path.delimiter),
    HOME: home,
    TMPDIR: tmp,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    NO_BROWSER: '1',
    npm_config_offline: 'true',
    ANTHROPIC_BASE_URL: modelUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_CLAUDE_CODE: '1',
    OPENCODE_PURE: '1',
    OPENCODE_CONFIG_CONTENT: JSON.stringify(opencodeConfig(modelUrl, signedIn)),
    ...(signedIn && { ANTHROPIC_API_KEY: 'dummy', SCRIPTED_API_KEY: 'dummy', GEMINI_API_KEY: 'dummy' }),
  };
  const profile = Object.entries(env).map(([name, value]) => `export ${name}=${quoteCommand([value])}\n`);
  writeFiles(home, {
    '.profile': profile.join(''),
    '.gitconfig': '[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n',
    '.codex/config.toml': codexConfig(modelUrl, signedIn),
    '.gemini/settings.json': JSON.stringify(GEMINI_SETTINGS),
  });
  const script = (file: string) => [agentNode(), path.join(AGENT_MODULES, file)];
  const shim = (words: string[]) => `#!/bin/sh\nexec ${quoteCommand(words)} "$@"\n`;
  const shims = {
    'claude-agent-acp': shim(script('@agentclientprotocol/claude-agent-acp/dist/index.js')),
    'codex-acp': shim(script('@agentclientprotocol/codex-acp/dist/index.js')),
    gemini: shim(script('@google/gemini-cli/bundle/gemini.js')),
    // The package's own `opencode` is put in place by an install script, which is not run.
    opencode: shim([path.join(AGENT_MODULES, `opencode-${process.platform}-${process.arch}`, 'bin', 'opencode')]),
  };
  writeFiles(bin, shims, 0o755);
  return { home, bin, env };
}

/** Takes out what stops the agents' background requests. It is for confined agents, whose requests go to Cadre's proxy. */
export function withUsualSettings(sandbox: Sandbox): Sandbox {
  const { home } = sandbox;
  const quiet = /^(?:export )?(?:CLAUDE_CODE_DISABLE_|OPENCODE_(?:DISABLE_|PURE)|npm_config_offline)/;
  const without = (name: string, unwanted: RegExp) => {
    const lines = fs.readFileSync(path.join(home, name), 'utf8').split('\n');
    return { [name]: lines.filter((line) => !unwanted.test(line)).join('\n') };
  };
  writeFiles(home, {
    ...without('.profile', quiet),
    ...without('.codex/config.toml', /^(?:check_for_update|analytics|feedback|features)/),
    '.gemini/settings.json': JSON.stringify({ model: GEMINI_SETTINGS.model, security: GEMINI_SETTINGS.security }),
  });
  return { ...sandbox, env: Object.fromEntries(Object.entries(sandbox.env).filter(([name]) => !quiet.test(name))) };
}

/** Adds the two programs that the adapters bring with them, for a user who has run each before, in this folder. */
export function installAssistants({ home, bin }: Sandbox, cwd: string): void {
  const shim = (...words: string[]) => `#!/bin/sh\nexec ${quoteCommand(words)} "$@"\n`;
  const platform = `${process.platform}-${process.arch}`;
  const programs = {
    claude: shim(path.join(AGENT_MODULES, `@anthropic-ai/claude-agent-sdk-${platform}/claude`)),
    codex: shim(agentNode(), path.join(AGENT_MODULES, '@openai/codex/bin/codex.js')),
  };
  writeFiles(bin, programs, 0o755);
  writeFiles(home, {
    '.claude.json': JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: ['dummy'], rejected: [] },
      projects: { [cwd]: { hasTrustDialogAccepted: true } },
    }),
    '.claude/settings.json': JSON.stringify({ permissions: { defaultMode: 'default' } }),
    '.gemini/trustedFolders.json': JSON.stringify({ [cwd]: 'TRUST_FOLDER' }),
  });
  const codex = `projects."${cwd}".trust_level = "trusted"\nnotice.model_migrations."gpt-5.5" = "gpt-6-sol"\n`;
  fs.appendFileSync(path.join(home, '.codex/config.toml'), codex);
}

export function writeFiles(folder: string, files: Record<string, string>, mode = 0o644): void {
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode });
  }
}

export const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  model: { name: 'gemini-2.5-flash' },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: 'gemini-api-key' } },
};

function codexConfig(modelUrl: string, signedIn: boolean): string {
  return [
    'model = "gpt-5.5"',
    signedIn ? 'model_provider = "scripted"' : `openai_base_url = "${modelUrl}/v1"`,
    'check_for_update_on_startup = false',
    'cli_auth_credentials_store = "file"',
    'web_search = "disabled"',
    'analytics.enabled = false',
    'feedback.enabled = false',
    'features.plugins = false',
    'features.apps = false',
    'model_providers.scripted.name = "Scripted"',
    `model_providers.scripted.base_url = "${modelUrl}/v1"`,
    'model_providers.scripted.wire_api = "responses"',
    'model_providers.scripted.env_key = "SCRIPTED_API_KEY"',
    '',
  ].join('\n');
}

function opencodeConfig(modelUrl: string, signedIn: boolean): object {
  const model = { tool_call: true, limit: { context: 200_000, output: 8000 }, cost: { input: 3, output: 15 } };
  const provider = {
    npm: signedIn ? '@ai-sdk/openai-compatible' : '@ai-sdk/anthropic',
    options: { baseURL: `${modelUrl}/v1`, ...(signedIn && { apiKey: 'dummy' }) },
    models: { first: model, second: model },
  };
  return {
    autoupdate: false,
    share: 'disabled',
    model: 'scripted/first',
    small_model: 'scripted/first',
    enabled_providers: ['scripted'],
    provider: { scripted: provider },
  };
}
