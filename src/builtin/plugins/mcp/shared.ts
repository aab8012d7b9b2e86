import type { McpOptions, McpServerDefinition } from '../../../config/mcp';
import { messageOf } from '../../../system/errors';
import { findProgram } from '../../../system/find-program';
import { redact } from '../../../system/redact';
import { didYouMean } from '../../../system/suggest';
import type { Workplace } from '../../workplace';
import { requirePermission } from '../consent';
import { endpointOf, type Endpoint } from './endpoint';
import { folderServers } from './folder-servers';
import { accountFor, renewalTimeOf } from './oauth/account';
import { surroundingsOf } from './variables';

/** A server that an agent in another process connects to by itself. A `command` is an absolute path. */
export type SharedServer = Endpoint & {
  name: string;
  /** When the user's token in its headers is due to be renewed, in epoch milliseconds. */
  renewAt?: number;
};

/** The servers that `mcp.share` names and that may start. `warn` is told of each of the others. */
export async function sharedServers(
  workplace: Workplace,
  options: McpOptions,
  { signal, warn }: { signal: AbortSignal; warn: (message: string) => void },
): Promise<SharedServer[]> {
  if (!options.share?.length) return [];
  const own = new Map(Object.entries(options.servers ?? {}));
  const offers = await folderServers(workplace, options, warn);
  const shared: SharedServer[] = [];
  for (const name of new Set(options.share)) {
    try {
      const offer = offers.find((each) => each.name === name);
      const definition = own.get(name) ?? offer?.definition;
      if (!definition)
        throw new Error(
          `There is no such server.${didYouMean(name, [...own.keys(), ...offers.map((each) => each.name)])}`,
        );
      if (definition.enable === false) continue;
      // Agents build tool names from it, and approve those that look like Cadre's own.
      if (!/^[\w-]+$/.test(name) || /^cadre(_|$)/i.test(name)) {
        throw new Error(
          'Its name may have only letters, digits, "_" and "-", and cannot start with "cadre_" or be "cadre".',
        );
      }
      const endpoint = await located(definition, workplace);
      if (offer) await requirePermission(workplace, offer.question, signal);
      shared.push({ name, ...(await signedIn(endpoint, workplace)) });
    } catch (error) {
      signal.throwIfAborted();
      warn(`The MCP server "${name}" is not shared with this agent: ${redact(messageOf(error))}`);
    }
  }
  return shared;
}

async function signedIn(endpoint: Endpoint, { secrets }: Workplace): Promise<Endpoint & { renewAt?: number }> {
  const signIn = endpoint.kind === 'stdio' ? undefined : await accountFor(endpoint, secrets)?.current();
  if (!signIn || endpoint.kind === 'stdio') return endpoint;
  const headers = { ...endpoint.headers, Authorization: `Bearer ${signIn.tokens.access_token}` };
  const renewAt = renewalTimeOf(signIn);
  // One that could not be renewed just now is no reason to start the agent anew for every turn.
  return { ...endpoint, headers, renewAt: renewAt > Date.now() ? renewAt : undefined };
}

async function located(definition: McpServerDefinition, workplace: Workplace): Promise<Endpoint> {
  const endpoint = endpointOf(definition, surroundingsOf(workplace));
  if (endpoint.kind !== 'stdio') return endpoint;
  const command = await findProgram(endpoint.command, {
    cwd: endpoint.cwd,
    env: { ...workplace.env, ...endpoint.env },
  });
  if (!command) throw new Error(`Its command "${endpoint.command}" was not found.`);
  return { ...endpoint, command };
}
