import { randomUUID } from 'node:crypto';
import type { OrgServices } from '../../agents/services';
import { endpointOf } from '../../builtin/plugins/mcp/endpoint';
import { folderServers } from '../../builtin/plugins/mcp/folder-servers';
import { accountFor } from '../../builtin/plugins/mcp/oauth/account';
import { BrowserSignIn } from '../../builtin/plugins/mcp/oauth/sign-in';
import { expand } from '../../builtin/plugins/mcp/variables';
import { mergeMcp, type McpServerDefinition } from '../../config/mcp';
import { Refusal } from '../../operations/refusal';
import { onAbort } from '../../system/abort';
import { messageOf } from '../../system/errors';
import { didYouMean } from '../../system/suggest';

/** By id, from their beginning until somebody has heard how they ended. */
const underWay = new Map<string, BrowserSignIn>();

/** Those of the settings, of the user's built-in backends and of a trusted repository. */
async function remoteServers({ folder, settings }: OrgServices): Promise<Map<string, McpServerDefinition>> {
  const { mcp, builtin, backends } = settings.current;
  const options = mergeMcp(mcp, builtin.mcp);
  const offered = await folderServers(
    { workspace: { folder, trusted: () => settings.trusted } },
    options,
    () => undefined,
  );
  const all = [
    ...Object.values(backends).flatMap((each) => Object.entries((each.kind === 'builtin' && each.mcp?.servers) || {})),
    ...offered.map(({ name, definition }) => [name, definition] as const),
    ...Object.entries(options.servers ?? {}),
  ];
  return new Map(all.filter(([, { url, enable }]) => url !== undefined && enable !== false));
}

async function locate(services: OrgServices, name: string) {
  const servers = await remoteServers(services);
  const definition = servers.get(name);
  if (!definition) {
    const names = [...servers.keys()];
    const known = names.length > 0 ? `Those with one: ${names.join(', ')}.` : 'Add one under mcp.servers.';
    throw new Refusal(`There is no MCP server "${name}" with a "url".${didYouMean(name, names)} ${known}`);
  }
  const surroundings = { folder: services.folder, original: services.folder, env: await services.environment() };
  try {
    const endpoint = endpointOf(definition, surroundings);
    const account = endpoint.kind === 'stdio' ? undefined : accountFor(endpoint, services.secrets);
    if (endpoint.kind === 'stdio' || !account)
      throw new Error('It has an "Authorization" header, which is sent instead.');
    const { clientId, clientSecret, ...rest } = definition.oauth ?? {};
    const [id, secret] = [clientId, clientSecret].map((text) => text && expand(text, surroundings));
    return { account, url: endpoint.url, oauth: { ...rest, clientId: id, clientSecret: secret } };
  } catch (error) {
    throw new Refusal(`Cadre cannot sign in to the MCP server "${name}". ${messageOf(error)}`);
  }
}

/** Leaves out those that cannot have a sign-in, as with a key of their own. */
export async function listSignIns(
  services: OrgServices,
): Promise<{ name: string; address: string; signed_in: boolean }[]> {
  const looks = [...(await remoteServers(services)).keys()].map(async (name) => {
    const { account, url } = await locate(services, name);
    return { name, address: new URL(url).origin, signed_in: (await account.stored()) !== undefined };
  });
  return (await Promise.allSettled(looks)).flatMap((look) => (look.status === 'fulfilled' ? look.value : []));
}

export async function begin(services: OrgServices, name: string): Promise<{ id: string; url: string }> {
  const { account, ...server } = await locate(services, name);
  const [id, signIn] = [randomUUID(), await BrowserSignIn.begin({ name, ...server }, account)];
  underWay.set(id, signIn);
  return { id, url: signIn.page };
}

export async function finish(id: string, address: string | undefined, abandoned: AbortSignal): Promise<void> {
  const signIn = underWay.get(id);
  if (!signIn) throw new Refusal('That sign-in is over. Begin another.');
  if (address !== undefined) signIn.paste(address);
  const stopListening = onAbort(abandoned, () => signIn.cancel());
  await signIn.finished().finally(() => {
    stopListening();
    underWay.delete(id);
  });
}

export async function signOut(services: OrgServices, name: string): Promise<void> {
  await (await locate(services, name)).account.signOut();
}
