import fs from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { textOf } from '../../tool-text';
import type { Preset } from '../preset';
import { locate, type Distribution } from './locate';

const distribution: Distribution = {
  label: 'Gemini',
  binary: 'gemini',
  npm: { name: '@google/gemini-cli', version: '0.72.0' },
  url: 'https://www.npmjs.com/package/@google/gemini-cli',
};

/**
 * An admin policy outranks whatever the user's settings and policies allow. Gemini 0.72 skips the question about a
 * command that it deems safe, unless the rule has a pattern, so the shell's has one that always matches.
 */
const POLICY = `
[[rule]]
toolName = "run_shell_command"
argsPattern = "command"
decision = "ask_user"
priority = 900

[[rule]]
toolName = ["replace", "write_file", "web_fetch"]
decision = "ask_user"
priority = 900

[[rule]]
toolName = ["invoke_agent", "enter_plan_mode"]
decision = "deny"
priority = 900
`;

const askAboutServer = ({ name }: { name: string }): string => `
[[rule]]
mcpName = "${name}"
toolName = "*"
decision = "ask_user"
priority = 900
`;

const mcpMeta = z.object({
  'gemini-cli': z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});

export const gemini: Preset = {
  label: distribution.label,
  locate: (where) => locate(distribution, where),
  async prepare({ stateDir, env }, shared = []) {
    const policy = path.join(stateDir, 'gemini-policy.toml');
    await fs.mkdir(stateDir, { recursive: true, mode: 0o700 });
    await fs.writeFile(policy, POLICY + shared.map(askAboutServer).join(''));
    return {
      args: ['--acp', '--approval-mode', 'default', '--admin-policy', policy],
      env: {
        // Gemini 0.72 silently starts no MCP server in a folder that it does not trust.
        GEMINI_CLI_TRUST_WORKSPACE: env.GEMINI_CLI_TRUST_WORKSPACE ?? 'true',
        // Otherwise it starts a second copy of itself, which nearly doubles its memory.
        GEMINI_CLI_NO_RELAUNCH: 'true',
      },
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
  commandOf: (call) => ({ line: call.title, cwd: /^\[in (.*?)\](?: |$)/.exec(textOf(call))?.[1] }),
  // Gemini 0.72 pads each line to the width of its own terminal.
  plainOutput: (text) =>
    text
      .split('\n')
      .map((line) => line.trimEnd())
      .join('\n'),
  // Gemini 0.72 does not recognise "Resource not found", and gives up on creating the file.
  readsMissingFileAsEmpty: true,
};

/** Reads `tool(a: 1, b: 2)` for display. Nothing in it is quoted, so every value comes back as text. */
function argumentsIn(title: string, tool: string): Record<string, string> {
  if (!title.startsWith(`${tool}(`)) return title.startsWith(`${tool} (`) ? {} : { command: title };
  const pairs = title.slice(tool.length + 1, -1).split(/, (?=[a-z_]+: )/);
  return Object.fromEntries(
    pairs.map((pair) => [pair.slice(0, pair.indexOf(': ')), pair.slice(pair.indexOf(': ') + 2)]),
  );
}
