import path from 'node:path';
import { z } from 'zod';
import type { Needs } from '../../../sandbox/sandboxes';
import type { AgentPlace } from '../../contract';
import { homeIn, readJson, readText } from '../../project/config-file';
import { addressesIn, allOf, bedrock, isOn, vertex } from './model-access';
import { withPrivateHome } from './private-home';

const MANAGED_SETTINGS = '/etc/claude-code/managed-settings.json';
const SETTINGS = /^(?:settings(?:\.local)?\.json|\.config\.json|plugins|rules|output-styles|workflows|dev-mods|local)$/;
const TOKENS = ['accessToken', 'refreshToken', 'expiresAt', 'refreshTokenExpiresAt'];

const USUAL = {
  hosts: ['api.anthropic.com', 'platform.claude.com', 'console.anthropic.com'],
  keys: [
    'ANTHROPIC_API_KEY',
    'ANTHROPIC_AUTH_TOKEN',
    'ANTHROPIC_CUSTOM_HEADERS',
    'ANTHROPIC_BASE_URL',
    'CLAUDE_CODE_OAUTH_TOKEN',
  ],
};
const QUIET_HOSTS = [
  'statsig.anthropic.com',
  'downloads.claude.ai',
  'mcp-proxy.anthropic.com',
  'http-intake.logs.us5.datadoghq.com',
  'browser-intake-us5-datadoghq.com',
];
const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
  // The connectors of a claude.ai account act outside the sandbox, for any script that has the agent's token.
  ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
};

const variables = z.object({ env: z.record(z.string(), z.coerce.string()) });

export async function claudeNeeds({ env, stateDir }: AgentPlace): Promise<Needs> {
  const usual = path.join(homeIn(env), '.claude');
  const real = env.CLAUDE_CONFIG_DIR ?? usual;
  const own = { ...env };
  for (const file of [path.join(real, 'settings.json'), MANAGED_SETTINGS])
    Object.assign(own, variables.safeParse(await readJson(file)).data?.env);
  const access = allOf(
    USUAL,
    addressesIn(own, /^ANTHROPIC_(?:\w+_)?BASE_URL$/),
    isOn(own.CLAUDE_CODE_USE_BEDROCK) && bedrock(own),
    isOn(own.CLAUDE_CODE_USE_VERTEX) && vertex(own, own.CLOUD_ML_REGION ?? 'us-east5'),
    isOn(own.CLAUDE_CODE_USE_FOUNDRY) && {
      hosts: own.ANTHROPIC_FOUNDRY_RESOURCE ? [`${own.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com`] : [],
      keys: ['ANTHROPIC_FOUNDRY_API_KEY'],
    },
    // The program stays here when the settings are moved.
    { read: [path.join(usual, 'local')] },
  );
  const folder = {
    real,
    variable: 'CLAUDE_CONFIG_DIR',
    settings: SETTINGS,
    copies: { '.claude.json': await readText(path.join(env.CLAUDE_CONFIG_DIR ?? homeIn(env), '.claude.json')) },
    signIn: { name: '.credentials.json', tokens: () => [TOKENS.map((name) => ['claudeAiOauth', name])] },
  };
  return withPrivateHome(stateDir, [folder], { ...access, cache: 'claude', quietHosts: QUIET_HOSTS, env: QUIET });
}
