import path from 'node:path';
import type { Environment } from '../../system/child';
import { mergeIntoVariable } from '../acp/presets/json-config';
import type { BackendContext, CadreMcpServer } from '../contract';
import type { ProjectConfig, Screening } from '../project/screening';
import {
  claudeDenyRules,
  claudeProject,
  codexProject,
  cursorProject,
  geminiProject,
  OPENCODE_UNTRUSTED,
  opencodeProject,
} from '../project/vendors';
import { stateFile } from '../state-file';
import { WITHOUT_MCP } from '../without-mcp';

/** A coding agent's own terminal interface. */
export interface Assistant {
  project: ProjectConfig;
  /**
   * Hands it Cadre's MCP server and the system prompt, if it takes them, and tells it what to ignore. Files go into
   * `context.stateDir` only.
   */
  wire(screening: Screening): Wiring | Promise<Wiring>;
  /** Otherwise it is told to use the `cadre` command. */
  takesMcp: boolean;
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
  project: claudeProject,
  takesMcp: true,
  takesSystemPrompt: true,
  // The pointer of its input box is not indented.
  question: /Enter to confirm|Esc to cancel|^ +❯ \S/m,
  async wire({ context, ignored }) {
    const { mcp, systemPrompt } = context;
    const flags = [`--append-system-prompt-file=${await stateFile(context, 'system-prompt.md', systemPrompt)}`];
    if (ignored)
      flags.push(
        '--setting-sources=user',
        ...(await claudeDenyRules(ignored)).map((rule) => `--disallowedTools=${rule}`),
      );
    if (!mcp) return { flags };
    const server = { command: mcp.command, args: mcp.args, env: variables(mcp, context).own, alwaysLoad: true };
    // With a space instead of "=", the flag would take the user's arguments for more configurations.
    return { flags: [...flags, `--mcp-config=${JSON.stringify({ mcpServers: { [mcp.name]: server } })}`] };
  },
};

const codex: Assistant = {
  project: codexProject,
  takesMcp: true,
  // Its `developer_instructions` would replace the user's own, and could outgrow a command line.
  takesSystemPrompt: false,
  question: /Press enter to (?:confirm|continue)|enter to submit|esc to cancel|^\s*› \d\. .*\n(?:.*\n){0,2}\s+\d\. /im,
  wire({ context }) {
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
  project: geminiProject,
  // Gemini 0.72 has no flag for a server, and takes extra settings only from files that root owns.
  takesMcp: false,
  takesSystemPrompt: false,
  question: /│\s+● +\d+\. /,
  wire: ({ ignored }) => (ignored ? { env: { GEMINI_CLI_TRUST_WORKSPACE: 'false' } } : {}),
};

const opencode: Assistant = {
  project: opencodeProject,
  takesMcp: true,
  takesSystemPrompt: true,
  question: /Allow once\s+Allow always|enter (?:confirm|submit)/,
  async wire({ context, trusted }) {
    const { mcp, env, systemPrompt } = context;
    const config = {
      ...(!trusted && OPENCODE_UNTRUSTED),
      instructions: [await stateFile(context, 'system-prompt.md', systemPrompt)],
      ...(mcp && { mcp: { [mcp.name]: { type: 'local', command: [mcp.command, ...mcp.args], environment: mcp.env } } }),
    };
    return { env: mergeIntoVariable(env, 'OPENCODE_CONFIG_CONTENT', config) };
  },
};

const assistants = new Map(Object.entries({ claude, codex, gemini, opencode }));

/** What leads an assistant's first mail. */
export function briefingOf(assistant: Assistant, { systemPrompt, mcp }: BackendContext): string {
  if (assistant.takesSystemPrompt) return '';
  return [systemPrompt, mcp && !assistant.takesMcp ? WITHOUT_MCP : ''].filter(Boolean).join('\n\n');
}

/** How often a screen shows the end of this text, or what assistants put in place of a long paste. */
export function echoesOf(text: string, screen: string): number {
  const squeezed = (spaced: string) => spaced.replace(/[\s\p{Cc}│┃]/gu, '');
  const shown = squeezed(screen);
  return shown.split(squeezed(text).slice(-12)).length + shown.split('[Pasted').length - 2;
}

export function assistantNamed(command: string): Assistant | undefined {
  return assistants.get(bareName(command));
}

/** What the program of this name loads from its folder, if Cadre knows. */
export function projectConfigOf(command: string): ProjectConfig | undefined {
  return bareName(command) === 'cursor-agent' ? cursorProject : assistantNamed(command)?.project;
}

function bareName(command: string): string {
  return path.basename(command).replace(/\.(?:exe|cmd)$/i, '');
}

/** What the server can inherit, the token among it, need not be written on a command line or in a file. */
function variables(mcp: CadreMcpServer, { env }: BackendContext): { own: Environment; inherited: string[] } {
  const all = Object.entries(mcp.env);
  return {
    own: Object.fromEntries(all.filter(([name, value]) => env[name] !== value)),
    inherited: all.filter(([name, value]) => env[name] === value).map(([name]) => name),
  };
}
