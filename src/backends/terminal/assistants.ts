import fs from 'node:fs/promises';
import path from 'node:path';
import type { Environment } from '../../system/child';
import { mergeIntoVariable } from '../acp/presets/json-config';
import type { BackendContext, CadreMcpServer } from '../contract';

/** A coding agent's own terminal interface. */
export interface Assistant {
  /** Hands it Cadre's MCP server, and the system prompt if it takes one. Files go into `context.stateDir` only. */
  wire(context: BackendContext): Wiring | Promise<Wiring>;
  /** Otherwise the system prompt leads its first mail. */
  takesSystemPrompt: boolean;
  /** Matches its screen while it asks a person something. The Enter that submits a mail would say yes. */
  question: RegExp;
}

interface Wiring {
  flags?: string[];
  env?: Environment;
}

const claude: Assistant = {
  takesSystemPrompt: true,
  question: /Enter to confirm|Esc to cancel|Press Enter to continue|^\s*❯ \d\. .*\n(?:.*\n){0,2}\s+\d\. /m,
  async wire(context) {
    const { mcp, systemPrompt } = context;
    const flags = [`--append-system-prompt-file=${await stateFile(context, 'system-prompt.md', systemPrompt)}`];
    if (!mcp) return { flags };
    const server = { command: mcp.command, args: mcp.args, env: variables(mcp, context).own, alwaysLoad: true };
    // With a space instead of "=", the flag would take the user's arguments for more configurations.
    return { flags: [...flags, `--mcp-config=${JSON.stringify({ mcpServers: { [mcp.name]: server } })}`] };
  },
};

const codex: Assistant = {
  // Its `developer_instructions` would replace the user's own, and could outgrow a command line.
  takesSystemPrompt: false,
  question: /Press enter to (?:confirm|continue)|enter to submit|esc to cancel|^\s*› \d\. .*\n(?:.*\n){0,2}\s+\d\. /im,
  wire(context) {
    const { mcp } = context;
    if (!mcp) return {};
    const { own, inherited } = variables(mcp, context);
    const settings = {
      command: mcp.command,
      args: mcp.args,
      env_vars: inherited,
      ...Object.fromEntries(Object.entries(own).map(([name, value]) => [`env.${name}`, value])),
    };
    // Strings and lists of strings are written the same in JSON and TOML.
    const flag = ([key, value]: [string, unknown]) => ['-c', `mcp_servers.${mcp.name}.${key}=${JSON.stringify(value)}`];
    return { flags: Object.entries(settings).flatMap(flag) };
  },
};

const gemini: Assistant = {
  takesSystemPrompt: false,
  question: /│\s+● +\d+\. /,
  async wire(context) {
    const { mcp } = context;
    if (!mcp) return {};
    const server = { command: mcp.command, args: mcp.args, env: variables(mcp, context).own };
    const settings = JSON.stringify({ mcpServers: { [mcp.name]: server } });
    // No flag adds a server. This is the lowest layer of its settings, so all others stay in force.
    return { env: { GEMINI_CLI_SYSTEM_DEFAULTS_PATH: await stateFile(context, 'gemini-defaults.json', settings) } };
  },
};

const opencode: Assistant = {
  takesSystemPrompt: true,
  question: /Allow once\s+Allow always|enter (?:confirm|submit)/,
  async wire(context) {
    const { mcp, env, systemPrompt } = context;
    const config = {
      instructions: [await stateFile(context, 'system-prompt.md', systemPrompt)],
      ...(mcp && { mcp: { [mcp.name]: { type: 'local', command: [mcp.command, ...mcp.args], environment: mcp.env } } }),
    };
    return { env: mergeIntoVariable(env, 'OPENCODE_CONFIG_CONTENT', config) };
  },
};

const assistants = new Map(Object.entries({ claude, codex, gemini, opencode }));

export function assistantNamed(command: string): Assistant | undefined {
  return assistants.get(path.basename(command).replace(/\.(?:exe|cmd)$/i, ''));
}

/** What the server can inherit, the token among it, need not be written on a command line or in a file. */
function variables(mcp: CadreMcpServer, { env }: BackendContext): { own: Environment; inherited: string[] } {
  const all = Object.entries(mcp.env);
  return {
    own: Object.fromEntries(all.filter(([name, value]) => env[name] !== value)),
    inherited: all.filter(([name, value]) => env[name] === value).map(([name]) => name),
  };
}

async function stateFile({ stateDir }: BackendContext, name: string, text: string): Promise<string> {
  const file = path.join(stateDir, name);
  await fs.mkdir(stateDir, { recursive: true, mode: 0o700 });
  await fs.writeFile(file, text, { mode: 0o600 });
  return file;
}
