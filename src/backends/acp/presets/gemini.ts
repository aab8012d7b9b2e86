import path from 'node:path';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import type { Environment } from '../../../system/child';
import { readText } from '../../project/config-file';
import { geminiFolder, geminiProject } from '../../project/vendors';
import { textOf } from '../../tool-text';
import { AGENTS_SHELL, type Preset } from '../preset';
import { locate, type Distribution } from './locate';

const distribution: Distribution = {
  label: 'Gemini',
  binary: 'gemini',
  npm: { name: '@google/gemini-cli', version: '0.72.0' },
  url: 'https://www.npmjs.com/package/@google/gemini-cli',
};

const mcpMeta = z.object({
  'gemini-cli': z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});

export const gemini: Preset = {
  label: distribution.label,
  locate: (where) => locate(distribution, where),
  project: geminiProject,
  needsInSandbox: async (where) => (await import('../confined/gemini')).geminiNeeds(where),
  prepare: ({ env }) => ({
    args: ['--acp', '--approval-mode', 'default'],
    env: {
      // Gemini 0.72 silently starts no MCP server in a folder that it does not trust.
      GEMINI_CLI_TRUST_WORKSPACE: env.GEMINI_CLI_TRUST_WORKSPACE ?? 'true',
      // Otherwise it starts a second copy of itself, which nearly doubles its memory.
      GEMINI_CLI_NO_RELAUNCH: 'true',
    },
  }),
  async configure({ context, shared, ignored, launch, usersEnv }) {
    const { policyFlags } = await import('./gemini-policy');
    const trusts = !ignored && launch.env.GEMINI_CLI_TRUST_WORKSPACE !== 'false';
    const args = await policyFlags(
      { ...context, env: usersEnv },
      shared.map(({ name }) => name),
      trusts,
    );
    if (trusts) return { args };
    return {
      args,
      env: { ...(await ownVariables(geminiFolder(usersEnv), launch.env)), GEMINI_CLI_TRUST_WORKSPACE: 'false' },
      withoutMcp: true,
    };
  },
  waitsForMcp: true,
  commandsLeaveGroup: true,
  askingModes: ['default'],
  credentialsHint: 'Or set GEMINI_API_KEY in your shell profile.',
  // It asks how to sign in when it starts.
  signInCommand: ({ command, args }) => [command, ...args],
  tellsSignIn: 'at-start',
  // Only a permission request names the server, so Cadre's tools are approved there and not by the policy.
  cadreCall(call, server) {
    const mcp = mcpMeta.safeParse(call._meta).data?.['gemini-cli'].mcp;
    return mcp?.server_name === server
      ? { tool: mcp.tool_name, input: argumentsIn(call.title, mcp.tool_name) }
      : undefined;
  },
  questionFor(call) {
    const mcp = mcpMeta.safeParse(call._meta).data?.['gemini-cli'].mcp;
    return mcp && { title: call.title, action: { kind: 'tool', name: `${mcp.server_name}.${mcp.tool_name}` } };
  },
  // Gemini 0.72 sends no `rawInput`. Its shell tool's title is the exact line, and its text starts with the folder.
  commandOf: (call) => ({ line: call.title, cwd: /^\[in (.*?)\](?: |$)/.exec(textOf(call))?.[1], shell: AGENTS_SHELL }),
  // Gemini 0.72 pads each line to the width of its own terminal.
  plainOutput: (text) =>
    text
      .split('\n')
      .map((line) => line.trimEnd())
      .join('\n'),
  // Gemini 0.72 does not recognise "Resource not found", and gives up on creating the file.
  readsMissingFileAsEmpty: true,
};

/** In a folder that it does not trust, Gemini 0.72 skips even the user's own `.env`, where many keep their key. */
async function ownVariables(folder: string, env: Environment): Promise<Environment> {
  const own = Object.entries(parseEnv(await readText(path.join(folder, '.env'))));
  return Object.fromEntries(own.map(([name, value]) => [name, env[name] ?? String(value)]));
}

/** Reads `tool(a: 1, b: 2)` for display. Nothing in it is quoted, so every value comes back as text. */
function argumentsIn(title: string, tool: string): Record<string, string> {
  if (!title.startsWith(`${tool}(`)) return title.startsWith(`${tool} (`) ? {} : { command: title };
  const pairs = title.slice(tool.length + 1, -1).split(/, (?=[a-z_]+: )/);
  return Object.fromEntries(
    pairs.map((pair) => [pair.slice(0, pair.indexOf(': ')), pair.slice(pair.indexOf(': ') + 2)]),
  );
}
