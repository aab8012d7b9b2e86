import type { ModelDefinition } from '../../config/builtin';
import type { Environment } from '../../system/child';
import { didYouMean } from '../../system/suggest';
import { ModelError, type Model } from './model';
import { PROVIDERS, type Provider } from './providers';

export type ModelName = Exclude<ModelDefinition, string>;

/** The provider of the editor's own models. */
export const EDITOR_PROVIDER = 'vscode';

/** Where keys and models come from, apart from the definition itself. */
export interface ModelSources {
  env: Environment;
  secret?(name: string): Promise<string | undefined>;
  editorModel?(id: string): Promise<Model>;
}

/** A key is stored for one origin, and so can never be sent to another. */
export function secretNameFor(address: string): string {
  return `apiKey:${new URL(address).origin}`;
}

export function parseModel(definition: ModelDefinition): ModelName {
  if (typeof definition !== 'string') return definition;
  const [provider = '', ...rest] = definition.split('/');
  const id = rest.join('/');
  if (id !== '') return { provider, id };
  throw missing(`The model "${definition}" names no provider. Write it as in "anthropic/claude-sonnet-4-6".`);
}

export function modelLabel(definition: ModelDefinition): string {
  return typeof definition === 'string' ? definition : `${definition.provider}/${definition.id}`;
}

/** `override` is `provider/id`, or an id alone. On the configured provider it keeps that address and key. */
export function overrideModel(configured: ModelDefinition | undefined, override: string): ModelDefinition {
  if (configured === undefined) return override;
  const prefix = override.slice(0, Math.max(0, override.indexOf('/')));
  if (!providerNames().includes(prefix)) return { ...parseModel(configured), id: override };
  const named = parseModel(override);
  return typeof configured !== 'string' && configured.provider === prefix ? { ...configured, ...named } : named;
}

/** Where requests for this model go, and the key that may go there. Throws if it needs a key and has none. */
export async function locateModel(
  name: ModelName,
  sources: ModelSources,
): Promise<{ provider: Provider; baseURL: string; apiKey: string | undefined }> {
  const { env } = sources;
  const provider = PROVIDERS.get(name.provider);
  if (!provider) {
    const hint = `${didYouMean(name.provider, providerNames())} Providers: ${providerNames().join(', ')}.`;
    throw missing(`There is no model provider "${name.provider}".${hint}`);
  }
  const usual = (provider.addressVariable && env[provider.addressVariable]) || provider.baseURL;
  const given = (name.baseURL ?? usual)?.replace(/\/$/, '');
  const baseURL = provider.addsVersion ? given?.replace(/(?:\/v1)?$/, '/v1') : given;
  const address = originOf(baseURL);
  if (baseURL === undefined || address === undefined) {
    throw missing(`The model "${name.id}" needs a "baseURL" such as http://127.0.0.1:8080/v1.`);
  }

  const defaults = address === originOf(usual) ? (provider.keyVariables ?? []) : [];
  const variables = name.apiKeyEnv === undefined ? defaults : [name.apiKeyEnv];
  const fromEnv = variables.map((variable) => env[variable]).find(Boolean);
  const stored = await sources.secret?.(secretNameFor(address));
  // A variable named for this model beats the stored key, which beats a variable that happens to be set.
  const apiKey = (name.apiKeyEnv === undefined ? stored || fromEnv : fromEnv || stored)?.trim();
  if (!apiKey && variables[0] !== undefined) {
    const message = `There is no API key for ${address}. Set ${variables[0]}, or run "Cadre: Set API Key" in VS Code.`;
    throw new ModelError(message, { kind: 'key', address });
  }
  return { provider, baseURL, apiKey };
}

export async function connectModel(
  definition: ModelDefinition,
  sources: ModelSources,
  { effort, contextWindow }: { effort?: string; contextWindow?: number } = {},
): Promise<Model> {
  const name = parseModel(definition);
  if (name.provider === EDITOR_PROVIDER) {
    if (!sources.editorModel) throw missing(`The model "vscode/${name.id}" works only in a VS Code window.`);
    return sources.editorModel(name.id);
  }
  const { provider, baseURL, apiKey } = await locateModel(name, sources);
  return {
    name: modelLabel(name),
    contextWindow: provider.contextWindow,
    address: new URL(baseURL).origin,
    ...(await provider.load(name.id, { baseURL, apiKey, contextWindow, fetch: withoutRedirects }, effort)),
  };
}

/** `fetch` would carry a header such as `x-api-key` along to another host. */
const withoutRedirects: typeof fetch = (input, init) => fetch(input, { ...init, redirect: 'manual' });

/** Absent for anything but an HTTP address. */
export function originOf(address: string | undefined): string | undefined {
  return address !== undefined && /^https?:\/\//i.test(address) && URL.canParse(address)
    ? new URL(address).origin
    : undefined;
}

function providerNames(): string[] {
  return [...PROVIDERS.keys(), EDITOR_PROVIDER];
}

function missing(message: string): ModelError {
  return new ModelError(message, { kind: 'missing' });
}
