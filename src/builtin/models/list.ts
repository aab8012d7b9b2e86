import { z } from 'zod';
import { locateModel, type ModelName, type ModelSources } from './connect';
import { ModelError } from './model';

const listing = z.union([
  z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map(({ id }) => id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name.replace(/^models\//, ''))),
]);

/** The ids that a provider offers. A list in the code would be stale within months. */
export async function listModels(where: Omit<ModelName, 'id'>, sources: ModelSources): Promise<string[]> {
  const { provider, baseURL, apiKey } = await locateModel({ ...where, id: '' }, sources);
  const headers = apiKey ? (provider.headers?.(apiKey) ?? { authorization: `Bearer ${apiKey}` }) : {};
  const response = await fetch(`${baseURL}/models`, { headers, redirect: 'manual', signal: AbortSignal.timeout(8000) });
  if (response.status === 401 || response.status === 403) {
    const address = new URL(baseURL).origin;
    throw new ModelError(`${address} wants a valid API key (${response.status}).`, { kind: 'key', address });
  }
  if (!response.ok) throw new Error(`${baseURL} answered ${response.status}.`);
  const { data } = listing.safeParse(await response.json());
  if (!data) throw new Error(`${baseURL} gave no list.`);
  return data;
}
