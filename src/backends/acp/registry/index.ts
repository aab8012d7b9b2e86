import { z } from 'zod';
import { Refusal } from '../../../operations/refusal';
import { withTimeout } from '../../../system/abort';
import { messageOf } from '../../../system/errors';
import { parseJson } from '../../../system/json';
import { networkFailureOf } from '../../../system/network-failure';

export const REGISTRY_URL = 'https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json';
const INDEX_MS = 30_000;

/** The registry's agents that Cadre has a preset for, which also knows how to sandbox them and make them ask. */
export const PRESET_FOR: ReadonlyMap<string, string> = new Map([
  ['claude-acp', 'claude'],
  ['claude-code-acp', 'claude'],
  ['codex-acp', 'codex'],
  ['gemini', 'gemini'],
  ['cursor', 'cursor'],
  ['opencode', 'opencode'],
]);

const launch = { args: z.array(z.string()).default([]), env: z.record(z.string(), z.string()).optional() };
/** A name that begins with "-" would be an option of npx or uvx. */
const fromPackage = z.object({ package: z.string().regex(/^[\w@]\S*$/), ...launch });
const binary = z.object({ archive: z.url(), cmd: z.string().min(1), sha256: z.string().optional(), ...launch });
export type Binary = z.infer<typeof binary>;

/** `id` and `version` become the names of folders. */
const entry = z.object({
  id: z.string().regex(/^[a-z][a-z0-9-]*$/),
  name: z.string(),
  version: z.string().regex(/^\d[\w.+-]*$/),
  description: z.string().default(''),
  repository: z.string().optional(),
  license: z.string().optional(),
  distribution: z.object({
    binary: z.record(z.string(), binary).optional(),
    npx: fromPackage.optional(),
    uvx: fromPackage.optional(),
  }),
});
export type RegistryAgent = z.infer<typeof entry>;

export type Source = ({ kind: 'binary' } & Binary) | ({ kind: 'npx' | 'uvx' } & z.infer<typeof fromPackage>);

/** An entry in a form that Cadre does not know is left out. */
export async function readRegistry(url: string, signal: AbortSignal): Promise<RegistryAgent[]> {
  const response = await download(url, withTimeout(signal, INDEX_MS));
  const { data } = z.object({ agents: z.array(z.unknown()) }).safeParse(parseJson(await response.text()));
  if (!data) throw new Error(`${url} is not an ACP registry. A proxy or a sign-in page may have answered instead.`);
  return data.agents.flatMap((agent) => entry.safeParse(agent).data ?? []);
}

/** How this machine gets it. A program of its own needs nothing else installed, so that comes first. */
export function sourceOf({ distribution: { binary, npx, uvx } }: RegistryAgent): Source | undefined {
  const system = process.platform === 'win32' ? 'windows' : process.platform;
  const processor = process.arch === 'arm64' ? 'aarch64' : process.arch === 'x64' ? 'x86_64' : process.arch;
  const own = binary?.[`${system}-${processor}`];
  return own ? { kind: 'binary', ...own } : npx ? { kind: 'npx', ...npx } : uvx && { kind: 'uvx', ...uvx };
}

/** What it gives will be run, so it must come over TLS or from this machine. */
export async function download(url: string, signal: AbortSignal): Promise<Response> {
  const requireTls = (address: string): void => {
    if (!/^https:\/\/|^http:\/\/(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?\//i.test(address))
      throw new Refusal(`Cadre downloads agents only over https, and not from ${address}.`);
  };
  requireTls(url);
  const response = await fetch(url, { signal }).catch((cause: unknown) => {
    const why = networkFailureOf(cause) ?? `of this: ${messageOf(cause)}`;
    throw new Error(`${url} could not be reached, because ${why}.`, { cause });
  });
  requireTls(response.url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  return response;
}
