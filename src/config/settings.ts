import { z } from 'zod';
import { backendDefinition, permissionMode } from './backends';
import { builtinOptions } from './builtin';
import { computerSettings, DEFAULT_COMPUTER } from './computer';
import { DEFAULT_FORGE, forgeSettings } from './forge';
import { DEFAULT_LANDING, landingSettings } from './landing';
import { DEFAULT_MCP, mcpSettings, mergeMcp } from './mcp';
import { DEFAULT_REMOTE, remoteSettings, runOn } from './remote';
import { DEFAULT_SANDBOX, sandboxSettings } from './sandbox';
import { DEFAULT_SLACK, slackSettings } from './slack';

const rules = z.array(z.string().regex(/\S/, 'a rule needs at least one word'));

const agent = z.strictObject({
  default: z
    .string()
    .describe(
      'The agent that the executive assistant runs on: `claude`, `codex`, `gemini`, `cursor`, `opencode`, `builtin` or a key of `backends`. Its workers use the same one unless it names another. If this is empty, Cadre takes the first agent that it finds.',
    ),
  workdir: z
    .string()
    .describe('The folder in which workers start unless they are given another, relative to the workspace folder.'),
  runOn: runOn.describe(
    'Where workers run unless they are told otherwise: `local` on this machine, or `remote` on a runner.',
  ),
  parkAfterSeconds: z
    .number()
    .min(0)
    .describe(
      "Cadre ends an agent's process after this many idle seconds, and loads its conversation again for the next message. 0 keeps the process running.",
    ),
});

const backends = z
  .record(z.string().regex(/^[\w.-]+$/, 'a backend name has only letters, digits, "_", "." and "-"'), backendDefinition)
  .describe(
    'Your own backends, by name: ACP agents, plain commands, interactive programs, or the built-in agent with other options.',
  );

const permissions = z.strictObject({
  default: permissionMode.describe(
    'What happens to a command, an edit or a tool call that no rule covers. `sandbox` allows it inside the sandbox and asks you outside, `ask` always asks you, `auto-approve` allows it, and `reject` refuses it.',
  ),
  allow: rules.describe(
    'Commands that run without asking, such as `npm test` or `ls *`. A rule matches whole words, and `*` stands for any number of words.',
  ),
  deny: rules.describe(
    'Commands that Cadre refuses, even if `allow` or `auto-approve` would permit them. The deny rules of all your settings files apply together.',
  ),
});

const limits = z.strictObject({
  maxDepth: z.int().min(0).describe('How many levels of workers there may be under an executive assistant.'),
  maxAgents: z.int().min(0).describe('How many workers may exist at once.'),
  maxWorking: z.int().min(1).describe('How many agents may work at once. The others wait in a queue.'),
  maxTokenBudget: z
    .number()
    .min(0)
    .describe(
      'When an executive assistant and its workers have used this many tokens in all, they stop until you raise or reset the budget. 0 means no limit.',
    ),
  maxCostBudget: z
    .number()
    .min(0)
    .describe(
      'The same limit as `limits.maxTokenBudget`, but in US dollars. It counts only agents that report a cost. 0 means no limit.',
    ),
  goalCost: z
    .number()
    .min(0)
    .describe(
      'When a goal that you gave to an executive assistant has cost this many US dollars, it stops and asks whether to go on. 0 means no limit.',
    ),
  goalTokens: z
    .number()
    .min(0)
    .describe('The same limit as `limits.goalCost`, but in tokens. Cache reads are not counted. 0 means no limit.'),
  silentSeconds: z
    .number()
    .min(0)
    .describe(
      'If a working agent shows no sign of life for this many seconds, Cadre stops its turn and tries again. 0 turns this off.',
    ),
});

const health = z.strictObject({
  idleWarning: z
    .number()
    .positive()
    .describe(
      'After this many seconds with no sign of life, a working agent is shown as quiet, and a terminal agent as idle.',
    ),
  idleCritical: z
    .number()
    .positive()
    .describe('After this many seconds with no sign of life, a working agent is shown as stuck.'),
  errorPatterns: z
    .array(z.string().min(1))
    .describe(
      'If an agent goes quiet with one of these words in its last output, Cadre shows it as being in error. Case does not matter.',
    ),
});

const recovery = z.strictObject({
  autoResume: z
    .boolean()
    .describe('Go on with interrupted work as soon as a window or `cadre serve` opens the folder.'),
  fallback: z
    .array(z.string())
    .describe(
      'The backends that take over, in this order, from an agent that hits a rate limit or an outage. If there are none, the agent waits.',
    ),
  maxWaitMinutes: z
    .number()
    .min(0)
    .describe('If an agent would have to wait more than this many minutes for a rate limit to end, it fails instead.'),
});

const watchdog = z.strictObject({
  backend: z
    .string()
    .describe(
      'The backend of the watchdog, an agent that looks into failed sign-ins and stuck agents and reports to you. If this is empty, there is no watchdog.',
    ),
});

const metrics = z.strictObject({
  spawn: z
    .boolean()
    .describe("Record how long each agent takes to start, in `metrics/spawn.jsonl` in the folder's stored state."),
});

const dashboard = z.strictObject({
  refreshSeconds: z
    .number()
    .min(0.1)
    .describe(
      "The seconds between redraws of the dashboard's clocks, the order of its cards and a terminal agent's screen.",
    ),
  showEventQueue: z.boolean().describe('Show the scheduled events in the dashboard.'),
  quotes: z.array(z.string()).describe('Lines of your own that the top of the dashboard shows in turn, a minute each.'),
  sidePane: z.enum(['left', 'right']).describe("Which side the dashboard's side pane is on."),
});

const terminal = z.strictObject({
  namePrefix: z.string().describe("The text at the start of the name of each agent's terminal."),
});

export const settingsSchema = z.strictObject({
  agent,
  backends,
  builtin: builtinOptions,
  permissions,
  sandbox: sandboxSettings,
  landing: landingSettings,
  forge: forgeSettings,
  remote: remoteSettings,
  mcp: mcpSettings,
  computer: computerSettings,
  slack: slackSettings,
  limits,
  health,
  recovery,
  watchdog,
  metrics,
  dashboard,
  terminal,
});
export type Settings = z.infer<typeof settingsSchema>;

/** What one source sets. */
export const settingsLayer = z
  .strictObject({
    agent: agent.partial(),
    backends,
    builtin: builtinOptions,
    permissions: permissions.partial(),
    sandbox: sandboxSettings.partial(),
    landing: landingSettings.partial(),
    forge: forgeSettings.partial(),
    remote: remoteSettings.partial(),
    mcp: mcpSettings.partial(),
    computer: computerSettings.partial(),
    slack: slackSettings.partial(),
    limits: limits.partial(),
    health: health.partial(),
    recovery: recovery.partial(),
    watchdog: watchdog.partial(),
    metrics: metrics.partial(),
    dashboard: dashboard.partial(),
    terminal: terminal.partial(),
  })
  .partial();
export type SettingsLayer = z.infer<typeof settingsLayer>;

export const DEFAULT_SETTINGS: Settings = {
  agent: { default: '', workdir: '.', runOn: 'local', parkAfterSeconds: 300 },
  backends: {},
  builtin: {},
  permissions: { default: 'sandbox', allow: [], deny: [] },
  sandbox: DEFAULT_SANDBOX,
  landing: DEFAULT_LANDING,
  forge: DEFAULT_FORGE,
  remote: DEFAULT_REMOTE,
  mcp: DEFAULT_MCP,
  computer: DEFAULT_COMPUTER,
  slack: DEFAULT_SLACK,
  limits: {
    maxDepth: 8,
    maxAgents: 200,
    maxWorking: 8,
    maxTokenBudget: 0,
    maxCostBudget: 0,
    goalCost: 25,
    goalTokens: 20_000_000,
    silentSeconds: 1800,
  },
  health: { idleWarning: 15, idleCritical: 300, errorPatterns: ['error', 'failed', 'rate limit', 'exception'] },
  recovery: { autoResume: false, fallback: [], maxWaitMinutes: 360 },
  watchdog: { backend: '' },
  metrics: { spawn: false },
  dashboard: { refreshSeconds: 1, showEventQueue: true, quotes: [], sidePane: 'right' },
  terminal: { namePrefix: 'Cadre: ' },
};

export function applyLayer(base: Settings, layer: SettingsLayer): Settings {
  const deny = [...base.permissions.deny, ...(layer.permissions?.deny ?? [])];
  const denyRead = [...base.sandbox.denyRead, ...(layer.sandbox?.denyRead ?? [])];
  return {
    agent: { ...base.agent, ...layer.agent },
    backends: { ...base.backends, ...layer.backends },
    builtin: { ...base.builtin, ...layer.builtin },
    permissions: { ...base.permissions, ...layer.permissions, deny },
    sandbox: { ...base.sandbox, ...layer.sandbox, denyRead },
    landing: { ...base.landing, ...layer.landing },
    forge: { ...base.forge, ...layer.forge },
    remote: { ...base.remote, ...layer.remote },
    mcp: mergeMcp(base.mcp, layer.mcp),
    computer: { ...base.computer, ...layer.computer },
    slack: { ...base.slack, ...layer.slack },
    limits: { ...base.limits, ...layer.limits },
    health: { ...base.health, ...layer.health },
    recovery: { ...base.recovery, ...layer.recovery },
    watchdog: { ...base.watchdog, ...layer.watchdog },
    metrics: { ...base.metrics, ...layer.metrics },
    dashboard: { ...base.dashboard, ...layer.dashboard },
    terminal: { ...base.terminal, ...layer.terminal },
  };
}

/** What a sandbox goes by. It also hides the key with which this machine can give work to runners. */
export function sandboxSettingsOf({ sandbox, remote }: Settings): Settings['sandbox'] {
  return remote.keyFile === '' ? sandbox : { ...sandbox, denyRead: [...sandbox.denyRead, remote.keyFile] };
}
