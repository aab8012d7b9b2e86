import path from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { z } from 'zod';
import { hostsIn } from '../../../sandbox/hosts';
import type { Environment } from '../../../system/child';
import { isRecord } from '../../../system/json';
import { homeIn, readJson } from '../../project/config-file';
import { allOf, bedrock, vertex, type ModelAccess } from './model-access';

const FILES = ['config.json', 'opencode.json', 'opencode.jsonc'];

/** OpenCode offers each of these as soon as its key is set. Its catalogue has no address for most of them. */
const WELL_KNOWN: Record<string, ModelAccess> = {
  opencode: { hosts: ['opencode.ai'], keys: ['OPENCODE_API_KEY'] },
  anthropic: { hosts: ['api.anthropic.com'], keys: ['ANTHROPIC_API_KEY'] },
  openai: { hosts: ['api.openai.com', 'chatgpt.com', 'auth.openai.com'], keys: ['OPENAI_API_KEY'] },
  google: { hosts: ['generativelanguage.googleapis.com'], keys: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'] },
  openrouter: { hosts: ['openrouter.ai'], keys: ['OPENROUTER_API_KEY'] },
  deepseek: { hosts: ['api.deepseek.com'], keys: ['DEEPSEEK_API_KEY'] },
  mistral: { hosts: ['api.mistral.ai'], keys: ['MISTRAL_API_KEY'] },
  groq: { hosts: ['api.groq.com'], keys: ['GROQ_API_KEY'] },
  xai: { hosts: ['api.x.ai'], keys: ['XAI_API_KEY'] },
  'github-copilot': { hosts: ['api.githubcopilot.com'] },
};

const text = z.string().optional().catch(undefined);
const names = z.array(z.string()).optional().catch(undefined);
/** A provider as the settings or the catalogue describe it. */
const definition = z.object({
  api: text,
  env: names,
  options: z.looseObject({ baseURL: text, region: text }).optional().catch(undefined),
});
const settings = z.object({
  model: text,
  small_model: text,
  enabled_providers: names,
  disabled_providers: names,
  provider: z.record(z.string(), definition).catch({}),
});

export interface OpencodeFiles {
  /** The folder of the user's settings. */
  config: string;
  signIn: string;
  /** Its list of all providers and models. */
  catalogue: string;
}

/** What reaches the providers that the user has set up. A project's settings are left out, because the agent can write them. */
export async function providerAccess(env: Environment, files: OpencodeFiles): Promise<ModelAccess> {
  const folders = [files.config, path.join(homeIn(env), '.opencode'), env.OPENCODE_CONFIG_DIR ?? []].flat();
  const paths = [folders.flatMap((folder) => FILES.map((name) => path.join(folder, name))), env.OPENCODE_CONFIG ?? []];
  const [signIn, catalogue, ...read] = await Promise.all(
    [files.signIn, files.catalogue, ...paths.flat()].map(readJson),
  );
  const layers = [...read, parseJsonc(env.OPENCODE_CONFIG_CONTENT ?? '')].flatMap(
    (layer) => settings.safeParse(layer).data ?? [],
  );
  const signedIn = isRecord(signIn) ? Object.keys(signIn) : [];
  const named = layers.flatMap(({ model, small_model: small, provider, enabled_providers: only = [] }) => [
    ...[model, small].flatMap((each) => each?.split('/')[0] ?? []),
    ...Object.keys(provider),
    ...only,
  ]);
  const withKey = Object.keys(WELL_KNOWN).filter((id) => WELL_KNOWN[id]?.keys?.some((key) => key in env));
  const enabled = layers.map((layer) => layer.enabled_providers).findLast(Boolean);
  const disabled = layers.map((layer) => layer.disabled_providers).findLast(Boolean);
  const providers = [...new Set(['opencode', ...named, ...signedIn, ...withKey])].filter(
    (id) => (enabled?.includes(id) ?? true) && !disabled?.includes(id),
  );
  return allOf(
    ...providers.flatMap((id) => {
      const listed = definition.safeParse(isRecord(catalogue) ? catalogue[id] : undefined).data;
      const own = layers.flatMap(({ provider }) => provider[id] ?? []);
      return [
        WELL_KNOWN[id],
        // Some go by a key that opens much more than a model, such as GITHUB_TOKEN, and a sign-in does without it.
        listed && accessTo(signedIn.includes(id) ? { ...listed, env: [] } : listed, env),
        ...own.map((each) => accessTo(each, env)),
        { hosts: hostsIn(env[`${id.toUpperCase()}_BASE_URL`] ?? '') },
        id === 'amazon-bedrock' && bedrock(env, own.map(({ options }) => options?.region).findLast(Boolean)),
        id.startsWith('google-vertex') &&
          vertex(env, env.VERTEX_LOCATION ?? env.GOOGLE_CLOUD_LOCATION ?? 'us-central1'),
      ];
    }),
  );
}

/** A setting may take its value from `{env:NAME}` or `{file:PATH}`. */
function accessTo({ api, env: keys = [], options }: z.infer<typeof definition>, env: Environment): ModelAccess {
  const taken = (pattern: RegExp): string[] =>
    [...JSON.stringify(options ?? {}).matchAll(pattern)].map(([, name = '']) => name);
  const address = (options?.baseURL ?? api ?? '').replace(
    /(?:\{env:|\$\{)(\w+)\}/g,
    (_, name: string) => env[name] ?? '',
  );
  return {
    hosts: hostsIn(address),
    keys: [...keys, ...taken(/\{env:(\w+)\}/g)],
    read: taken(/\{file:([^}]+)\}/g).map((file) => file.replace(/^~(?=\/)/, () => homeIn(env))),
  };
}
