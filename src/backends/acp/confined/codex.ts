import path from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { z } from 'zod';
import { hostsIn } from '../../../sandbox/hosts';
import type { Needs } from '../../../sandbox/sandboxes';
import type { Environment } from '../../../system/child';
import type { AgentPlace } from '../../contract';
import { readToml } from '../../project/config-file';
import { codexFolder } from '../../project/vendors';
import { addressesIn, allOf, bedrock, type ModelAccess } from './model-access';
import { withPrivateHome } from './private-home';

const SYSTEM_SETTINGS = '/etc/codex/config.toml';
const SETTINGS = /\.toml$|^(?:hooks\.json|\.env|rules|prompts|plugins|packages|\.tmp)$/;
const TOKENS = [...['id_token', 'access_token', 'refresh_token'].map((name) => ['tokens', name]), ['last_refresh']];

const OPENAI = {
  hosts: ['api.openai.com', 'chatgpt.com', 'auth.openai.com'],
  keys: ['OPENAI_API_KEY', 'CODEX_API_KEY', 'CODEX_ACCESS_TOKEN'],
};
const LOCAL_PROVIDERS: Record<string, string[]> = { ollama: ['localhost:11434'], lmstudio: ['localhost:1234'] };
const QUIET_HOSTS = ['ab.chatgpt.com'];

const text = z.string().optional().catch(undefined);
const provider = z.object({
  base_url: text,
  env_key: text,
  env_http_headers: z.record(z.string(), z.string()).catch({}),
  requires_openai_auth: z.boolean().catch(false),
});
const settings = z.object({
  model_provider: text,
  model_providers: z.record(z.string(), provider).catch({}),
  openai_base_url: text,
  chatgpt_base_url: text,
  default_permissions: text,
});
type Settings = z.infer<typeof settings>;

export async function codexNeeds({ env, stateDir }: AgentPlace): Promise<Needs> {
  const access = allOf(...accessBy(await readSettings(env), env), { keys: ['CODEX_CONFIG'] });
  const folder = {
    real: codexFolder(env),
    variable: 'CODEX_HOME',
    settings: SETTINGS,
    signIn: { name: 'auth.json', tokens: () => [TOKENS] },
  };
  const needs = await withPrivateHome(stateDir, [folder], { ...access, cache: 'codex', quietHosts: QUIET_HOSTS });
  const own = needs.env?.CODEX_HOME ?? '';
  // Codex updates its catalogue of plugins from GitHub at each start, and its only switch turns the user's plugins off too.
  // It does not try if it cannot write to `.tmp`. Where the user has none, any folder that is read-only inside will do.
  const links = { [path.join(own, '.tmp')]: stateDir, ...needs.links };
  return { ...needs, links, env: { ...needs.env, CODEX_SQLITE_HOME: own } };
}

/** The paths that such a profile denies are kept from Codex only by its own sandbox. */
export async function hasPermissionProfile(env: Environment): Promise<boolean> {
  return (await readSettings(env)).some((layer) => layer.default_permissions?.startsWith(':') === false);
}

/** From the weakest layer to the strongest. A project's own settings are left out, because the agent can write them. */
async function readSettings(env: Environment): Promise<Settings[]> {
  const files = await Promise.all([SYSTEM_SETTINGS, path.join(codexFolder(env), 'config.toml')].map(readToml));
  return [...files, parseJsonc(env.CODEX_CONFIG ?? '')].flatMap((layer) => settings.safeParse(layer).data ?? []);
}

function accessBy(layers: Settings[], env: Environment): (ModelAccess | false)[] {
  const name = env.MODEL_PROVIDER ?? layers.map((layer) => layer.model_provider).findLast(Boolean) ?? 'openai';
  const definitions = layers.flatMap((layer) => layer.model_providers[name] ?? []);
  const usesOpenAi = name === 'openai' || definitions.some((each) => each.requires_openai_auth);
  return [
    { hosts: OPENAI.hosts, keys: usesOpenAi ? OPENAI.keys : [] },
    { hosts: layers.flatMap((layer) => hostsIn(`${layer.openai_base_url ?? ''} ${layer.chatgpt_base_url ?? ''}`)) },
    { hosts: LOCAL_PROVIDERS[name] },
    addressesIn(env, /^(?:OPENAI|CODEX_OSS)_BASE_URL$/),
    name === 'amazon-bedrock' && bedrock(env),
    ...definitions.map((each) => ({
      hosts: hostsIn(each.base_url ?? ''),
      keys: [each.env_key ?? [], Object.values(each.env_http_headers)].flat(),
    })),
  ];
}
