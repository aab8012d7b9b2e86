import fs from 'node:fs/promises';
import path from 'node:path';
import type { Environment } from '../../system/child';
import { mergeIntoVariable } from '../acp/presets/json-config';
import type { BackendContext, CadreMcpServer } from '../contract';

/** A coding agent's own terminal interface. */
export interface Assistant {
  /**
   * Hands it Cadre's MCP server, and the system prompt if it takes one. Files go into `context.stateDir` only.
   * Absent where neither a flag nor a variable can do that.
   */
  wire?(context: BackendContext): Wiring | Promise<Wiring>;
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
  // The pointer of its input box is not indented.
  question: /Enter to confirm|Esc to cancel|^ +❯ \S/m,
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

// Gemini 0.72 has no flag for a server, and takes extra settings only from files that root owns.
const gemini: Assistant = { takesSystemPrompt: false, question: /│\s+● +\d+\. / };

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

const WITHOUT_MCP =
  "Cadre's tools are not among your own. Call each from your shell, as in: cadre call list_agents '{}'";

/** What leads an assistant's first mail. */
export function briefingOf(assistant: Assistant, { systemPrompt, mcp }: BackendContext): string {
  if (assistant.takesSystemPrompt) return '';
  return [systemPrompt, mcp && !assistant.wire ? WITHOUT_MCP : ''].filter(Boolean).join('\n\n');
}

/** How often a screen shows the end of this text, or what assistants put in place of a long paste. */
export function echoesOf(text: string, screen: string): number {
  const squeezed = (spaced: string) => spaced.replace(/[\s\p{Cc}│┃]/gu, '');
  const shown = squeezed(screen);
  return shown.split(squeezed(text).slice(-12)).length + shown.split('[Pasted').length - 2;
}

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
