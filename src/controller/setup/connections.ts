// The operations that connect Cadre to more agents and servers.
import { z } from 'zod';
import type { Org } from '../../agents/org';
import { operationsOn, type CallContext } from '../../operations/operation';

const operation = operationsOn<CallContext & { org: Org }>();

export const listRegistryAgents = operation({
  name: 'list_registry_agents',
  description: 'List the agents of the ACP registry.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ word: z.string().optional().describe('Only those that mention it.') }),
  async run({ word = '' }, { org, signal }) {
    const agents = await (await import('./registry-agents')).listAgents(org, signal);
    const mentions = (text: string): boolean => text.toLowerCase().includes(word.toLowerCase());
    return { agents: agents.filter(({ id, name, description }) => [id, name, description].some(mentions)) };
  },
});

export const addRegistryAgent = operation({
  name: 'add_registry_agent',
  description: "Add an agent of the ACP registry to the user's settings, as a backend that is named after its id.",
  for: 'people',
  input: z.strictObject({
    id: z.string(),
    replace: z.boolean().optional().describe('Update a backend of that name to the version in the registry.'),
  }),
  run: async (input, { org, signal }) => (await import('./registry-agents')).addAgent(org, input, signal),
});

export const listMcpSignIns = operation({
  name: 'list_mcp_sign_ins',
  description: 'List the remote MCP servers, and whether the user is signed in to each.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  run: async (_input, { org }) => ({ servers: await (await import('./mcp-sign-in')).listSignIns(org.services) }),
});

export const beginMcpSignIn = operation({
  name: 'begin_mcp_sign_in',
  description:
    'Begin to sign in to an MCP server with OAuth. The user opens `url`, and finish_mcp_sign_in waits for that.',
  for: 'people',
  input: z.strictObject({ name: z.string() }),
  run: async ({ name }, { org }) => (await import('./mcp-sign-in')).begin(org.services, name),
});

export const finishMcpSignIn = operation({
  name: 'finish_mcp_sign_in',
  description:
    'Wait until the browser has come back and the tokens are stored. Giving up this call cancels the sign-in.',
  for: 'people',
  input: z.strictObject({
    id: z.string(),
    address: z.string().optional().describe('Where the browser ended up, if it runs on another machine.'),
  }),
  async run({ id, address }, { signal }) {
    await (await import('./mcp-sign-in')).finish(id, address, signal);
    return { status: 'signed-in' };
  },
});

export const signOutOfMcp = operation({
  name: 'sign_out_of_mcp',
  description: 'Delete the tokens for an MCP server.',
  for: 'people',
  input: z.strictObject({ name: z.string() }),
  async run({ name }, { org }) {
    await (await import('./mcp-sign-in')).signOut(org.services, name);
    return { status: 'signed-out' };
  },
});
