import { z } from 'zod';
import { locateModel, type ModelName, type ModelSources } from './connect';
import { ModelError } from './model';

const MOST_PAGES = 100;
const PAGE_MS = 8000;

const page = z.union([
  z
    .object({ data: z.array(z.object({ id: z.string() })).nullable(), has_more: z.boolean().nullish() })
    .transform(({ data, has_more }) => {
      const ids = (data ?? []).map(({ id }) => id);
      return { ids, next: has_more ? ids.at(-1) : undefined };
    }),
  z
    .object({ models: z.array(z.object({ name: z.string() })), nextPageToken: z.string().optional() })
    .transform(({ models, nextPageToken }) => ({
      ids: models.map(({ name }) => name.replace(/^models\//, '')),
      next: nextPageToken,
    })),
]);

/** The ids that a provider offers. A list in the code would be stale within months. */
export async function listModels(where: Omit<ModelName, 'id'>, sources: ModelSources): Promise<string[]> {
  const { provider, baseURL, apiKey } = await locateModel({ ...where, id: '' }, sources);
  const headers = apiKey ? (provider.headers?.(apiKey) ?? { authorization: `Bearer ${apiKey}` }) : {};
  const url = new URL(`${baseURL}/models`);
  const ids = new Set<string>();
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const response = await fetch(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(PAGE_MS) });
    if (response.status === 401 || response.status === 403) {
      const address = url.origin;
      throw new ModelError(`${address} wants a valid API key (${response.status}).`, { kind: 'key', address });
    }
    if (!response.ok) throw new Error(`${baseURL} answered ${response.status}.`);
    const { data } = page.safeParse(await response.json());
    if (!data) throw new Error(`${baseURL} gave no list.`);
    // A proxy that drops the cursor gives the first page again.
    if (data.ids.every((id) => ids.has(id))) break;
    for (const id of data.ids) ids.add(id);
    if (!data.next) break;
    url.searchParams.set(provider.listCursor ?? 'after', data.next);
  }
  return [...ids];
}
