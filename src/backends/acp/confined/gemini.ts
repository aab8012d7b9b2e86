import path from 'node:path';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import type { Needs } from '../../../sandbox/sandboxes';
import type { Environment } from '../../../system/child';
import { isRecord } from '../../../system/json';
import type { AgentPlace } from '../../contract';
import { readJson, readText } from '../../project/config-file';
import { geminiFolder } from '../../project/vendors';
import { merge } from '../presets/json-config';
import { addressesIn, allOf, isOn, vertex } from './model-access';
import { withPrivateHome } from './private-home';

const SETTINGS =
  /^(?:\.env|extensions|policies|acknowledgments|(?:trustedFolders|trusted_hooks|mcp-server-enablement|extension_integrity)\.json)$/;
/** It writes these as it signs in. */
const COPIED = ['google_accounts.json', 'gemini-credentials.json', 'installation_id'];
const TOKENS = ['access_token', 'refresh_token', 'id_token', 'expiry_date'];

const USUAL = {
  hosts: ['generativelanguage', 'cloudcode-pa', 'oauth2'].map((name) => `${name}.googleapis.com`),
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GEMINI_CLI_CUSTOM_HEADERS'],
};
/** Gemini 0.72 sends its usage statistics to the first, and looks up the account's address at the second. */
const QUIET_HOSTS = ['play.googleapis.com', 'www.googleapis.com'];
/** No variable does the same as these settings. */
const OVERRIDES = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  security: { toolSandboxing: false },
};

const usesVertex = z.object({ security: z.object({ auth: z.object({ selectedType: z.literal('vertex-ai') }) }) });

export async function geminiNeeds({ env, stateDir }: AgentPlace): Promise<Needs> {
  const real = geminiFolder(env);
  const settings = await readJson(path.join(real, 'settings.json'));
  const fromFile = await ownDotEnv(real);
  const own = { ...fromFile, ...env };
  const isVertex = isOn(own.GOOGLE_GENAI_USE_VERTEXAI) || usesVertex.safeParse(settings).success;
  const access = allOf(
    USUAL,
    addressesIn(own, /^(?:GOOGLE_(?:GEMINI|VERTEX)_BASE_URL|CODE_ASSIST_ENDPOINT)$/),
    isVertex && vertex(own, own.GOOGLE_CLOUD_LOCATION ?? 'us-central1'),
  );
  const copies = { 'settings.json': JSON.stringify(merge(isRecord(settings) ? settings : {}, OVERRIDES)) };
  for (const name of COPIED) Object.assign(copies, { [name]: await readText(path.join(real, name)) });
  const folder = {
    real,
    variable: 'GEMINI_CLI_HOME',
    namesParent: true,
    settings: SETTINGS,
    copies,
    signIn: { name: 'oauth_creds.json', tokens: () => [TOKENS.map((name) => [name])] },
  };
  const kept = Object.entries(fromFile).filter(([name]) => !(name in env));
  return withPrivateHome(stateDir, [folder], {
    ...access,
    cache: 'gemini',
    quietHosts: QUIET_HOSTS,
    env: { ...Object.fromEntries(kept), GEMINI_SANDBOX: 'false', GEMINI_TELEMETRY_ENABLED: 'false' },
  });
}

/** Gemini's own variables in the user's `.env`. The one in the home folder is hidden inside, for what else it holds. */
async function ownDotEnv(real: string): Promise<Environment> {
  const text = (await readText(path.join(real, '.env'))) || (await readText(path.join(path.dirname(real), '.env')));
  const isOwn =
    /^(?:GEMINI_|CODE_ASSIST_|GOOGLE_(?:API_KEY|APPLICATION_|CLOUD_(?:PROJECT|LOCATION)|GE(?:MINI|NAI)_|VERTEX_))/;
  return Object.fromEntries(
    Object.entries(parseEnv(text)).flatMap(([name, value]) => (isOwn.test(name) ? [[name, String(value)]] : [])),
  );
}
