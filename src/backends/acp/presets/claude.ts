import { claudeProject } from '../../project/vendors';
import type { Preset } from '../preset';
import { claudeSession } from './claude-session';
import { locate, type Distribution } from './locate';
import { onNewerNode } from './newer-node';
import { callNamed } from './tool-name';

const distribution: Distribution = {
  label: 'Claude Code',
  binary: 'claude-agent-acp',
  vendorBinary: 'claude',
  npm: { name: '@agentclientprotocol/claude-agent-acp', version: '0.101.0' },
  url: 'https://www.npmjs.com/package/@agentclientprotocol/claude-agent-acp',
};

const ORCHESTRATION_TOOLS = [
  ...['Agent', 'Task', 'TaskStop', 'ListAgents', 'SendMessage', 'Workflow'],
  ...['ScheduleWakeup', 'CronCreate', 'CronDelete', 'CronList', 'Monitor'],
  ...['EnterWorktree', 'ExitWorktree'],
];

/** An "ask" rule beats the "allow" rules of every settings file, and leaves their "deny" rules in force. */
const ALWAYS_ASKED = ['Bash', 'PowerShell', 'Edit', 'Write', 'NotebookEdit', 'WebFetch'];

export const claude: Preset = {
  label: distribution.label,
  async locate(where) {
    const found = await locate(distribution, where);
    return found.kind === 'missing'
      ? found
      : onNewerNode(found, distribution, { major: 22, entry: 'dist/index.js' }, where);
  },
  prepare: ({ sandbox }) => ({
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1', ...(sandbox && { CLAUDE_CODE_TMPDIR: sandbox.temporary }) },
  }),
  project: claudeProject,
  needsInSandbox: async (where) => (await import('../confined/claude')).claudeNeeds(where),
  configure(start) {
    const { context, shared } = start;
    return claudeSession(start, {
      allowedTools: context.mcp ? [`mcp__${context.mcp.name}`] : [],
      disallowedTools: ORCHESTRATION_TOOLS,
      allowDangerouslySkipPermissions: false,
      // Cadre shows none, and each one costs a model request.
      promptSuggestions: false,
      settings: {
        permissions: { ask: [...ALWAYS_ASKED, ...shared.map(({ name }) => `mcp__${name}`)] },
        disableAutoMode: 'disable',
        // Inside Cadre's sandbox, its own would cut its commands off from the hosts that Cadre allows.
        sandbox: { autoAllowBashIfSandboxed: false, ...(context.sandbox && { enabled: false }) },
      },
    });
  },
  mcpServers: [],
  configuresSharedServers: true,
  waitsForMcp: true,
  commandsLeaveGroup: true,
  keepsCostTotal: true,
  askingModes: ['default', 'plan'],
  credentialsHint: 'Or set ANTHROPIC_API_KEY in your shell profile.',
  signInCommand: () => ['claude', 'auth', 'login'],
  tellsSignIn: 'in-status',
  cadreCall: (call, server) => callNamed(`mcp__${server}__`, call.name, call),
};
