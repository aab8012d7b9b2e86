import { z } from 'zod';
import type { SharedServer } from '../../../builtin/plugins/mcp/shared';
import { codexProject } from '../../project/vendors';
import type { Preset, Start, TurnWatch } from '../preset';
import { mergeIntoVariable } from './json-config';
import { locate, type Distribution } from './locate';

const distribution: Distribution = {
  label: 'Codex',
  binary: 'codex-acp',
  vendorBinary: 'codex',
  npm: { name: '@agentclientprotocol/codex-acp', version: '2.13.0' },
  url: 'https://www.npmjs.com/package/@agentclientprotocol/codex-acp',
};

/** In every other mode Codex edits files without asking. */
const ASKING_MODE = 'read-only';
/** It asks nothing, and uses no sandbox of its own. */
const CONFINED_MODE = 'agent-full-access';
/** Its own sandbox lets no test write a file, and for root it cannot even start inside Cadre's. */
const ASK_FIRST =
  'You already work in a sandbox, so run every command with `sandbox_permissions` set to `require_escalated`.';

const mcpCall = z.object({
  _meta: z.object({ is_mcp_tool_call: z.literal(true) }),
  rawInput: z.object({ server: z.string(), tool: z.string(), arguments: z.unknown().optional() }),
});
const mcpResult = z.object({
  result: z.object({ content: z.array(z.object({ text: z.string() })) }),
});
const commandInput = z.object({ command: z.string().min(1), cwd: z.string().optional() });
const threadStatus = z.object({ codex: z.object({ threadStatus: z.object({ type: z.string() }) }) });

export const codex: Preset = {
  label: distribution.label,
  locate: (where) => locate(distribution, where),
  project: codexProject,
  needsInSandbox: async (where) => (await import('../confined/codex')).codexNeeds(where),
  async configure(start) {
    const {
      context: { env, mcp, sandbox },
      shared,
    } = start;
    const mode = await modeFor(start);
    return {
      modes: [mode],
      advice: sandbox && mode === ASKING_MODE ? ASK_FIRST : undefined,
      env: {
        INITIAL_AGENT_MODE: mode,
        ...mergeIntoVariable(env, 'CODEX_CONFIG', {
          agents: { enabled: false },
          // It has the login shell's variables already. Another one would reset PATH, and the sandbox may hide the profile.
          allow_login_shell: false,
          ...(sandbox && { analytics: { enabled: false }, check_for_update_on_startup: false }),
          features: {
            multi_agent: false,
            multi_agent_v2: false,
            goals: false,
            sleep_tool: false,
            // The apps of a ChatGPT account act outside the sandbox, and in that mode they would not ask.
            ...(mode === CONFINED_MODE && { apps: false }),
          },
          // A server that is passed over ACP can neither be approved in advance, nor have its read-only tools asked about.
          mcp_servers: {
            ...Object.fromEntries(
              shared.filter(({ kind }) => kind !== 'sse').map((server) => [server.name, askedServer(server)]),
            ),
            ...(mcp && {
              [mcp.name]: {
                command: mcp.command,
                args: mcp.args,
                env: mcp.env,
                default_tools_approval_mode: 'approve',
              },
            }),
          },
        }),
      },
    };
  },
  mcpServers: [],
  configuresSharedServers: true,
  waitsForMcp: true,
  commandsLeaveGroup: true,
  askingModes: [ASKING_MODE],
  credentialsHint: 'Or run "codex login" in a terminal.',
  signInCommand: () => ['codex', 'login'],
  tellsSignIn: 'at-start',
  cadreCall(call, server) {
    const input = mcpCall.safeParse(call).data?.rawInput;
    if (input?.server !== server) return undefined;
    const texts = mcpResult.safeParse(call.rawOutput).data?.result.content.map(({ text }) => text);
    return { tool: input.tool, input: input.arguments, result: texts?.join('\n') };
  },
  // Codex gives calls of MCP tools the kind of a command.
  questionFor(call) {
    const input = mcpCall.safeParse(call).data?.rawInput;
    if (!input) return undefined;
    const name = `${input.server}.${input.tool}`;
    return { title: name, action: { kind: 'tool', name }, detail: JSON.stringify(input.arguments, null, 2) };
  },
  commandOf(call) {
    const input = commandInput.safeParse(call.rawInput).data;
    return input && { line: unquoted(input.command), cwd: input.cwd };
  },
  watchTurn,
  commandsSurviveCancel: true,
};

/** A shared server's tools can act outside the sandbox, so Codex must be in a mode that asks about them. */
async function modeFor({ context, shared, usersEnv }: Start): Promise<string> {
  if (!context.needsNoQuestions || shared.length > 0) return ASKING_MODE;
  const { hasPermissionProfile } = await import('../confined/codex');
  return (await hasPermissionProfile(usersEnv)) ? ASKING_MODE : CONFINED_MODE;
}

function askedServer(server: SharedServer): object {
  const where =
    server.kind === 'stdio'
      ? { command: server.command, args: server.args, env: server.env, cwd: server.cwd }
      : { url: server.url, http_headers: server.headers };
  return { ...where, default_tools_approval_mode: 'prompt' };
}

/** One piece of a shell word in which nothing expands: in single quotes, in double quotes, or bare. */
const LITERAL_PIECE = /'([^']*)'|"((?:[^"\\$`]|\\[^])*)"|([\w@%+=:,./-]+)/gy;

/** codex-acp 2.13 takes `bash -c` off a command, but leaves it quoted as one word if that took both kinds of quote. */
function unquoted(command: string): string {
  const pieces = [...command.matchAll(LITERAL_PIECE)];
  if (pieces.length < 2 || pieces.map(([piece]) => piece).join('') !== command) return command;
  return pieces.map(([, single, double, bare]) => single ?? bare ?? double?.replace(/\\([$`"\\])/g, '$1')).join('');
}

/** codex-acp 2.13 reports a model error as the last message and `end_turn`. Only the thread's status tells. */
function watchTurn(): TurnWatch {
  let failed = false;
  let lastText = '';
  return {
    see(update) {
      if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
        lastText = update.content.text;
      }
      const status = threadStatus.safeParse(update._meta).data?.codex.threadStatus.type;
      if (status === 'systemError' || status === 'active') failed = status === 'systemError';
    },
    failure: () => (failed ? lastText.trim() || 'The model request failed.' : undefined),
  };
}
