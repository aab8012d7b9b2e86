import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { backendDefinition, isStricter, permissionMode } from './backends';
import { builtinOptions } from './builtin';
import { computerSettings, DEFAULT_COMPUTER } from './computer';
import { DEFAULT_FORGE, forgeSettings } from './forge';
import { DEFAULT_LANDING, landingSettings } from './landing';
import { DEFAULT_MCP, mcpSettings, mergeMcp } from './mcp';
import { DEFAULT_SANDBOX, sandboxSettings } from './sandbox';
import { DEFAULT_SLACK, slackSettings } from './slack';

const rules = z.array(z.string().regex(/\S/, 'a rule needs at least one word'));

const agent = z.strictObject({
  default: z
    .string()
    .describe(
      'The backend of the executive assistant, whose workers use the same unless they name one: `claude`, `codex`, `gemini`, `cursor`, `opencode`, `builtin` or a key of `backends`. Empty: the first one detected.',
    ),
  workdir: z
    .string()
    .describe('Where the workers of an EA work unless they are told otherwise, relative to the folder.'),
  parkAfterSeconds: z
    .number()
    .min(0)
    .describe(
      "After this long with nothing to do, an agent's process ends. Its conversation is loaded again on the next mail. 0: never.",
    ),
});

const backends = z
  .record(z.string().regex(/^[\w.-]+$/, 'a backend name has only letters, digits, "_", "." and "-"'), backendDefinition)
  .describe('Your own backends, by name: ACP agents, plain commands, or the built-in agent with other options.');

const permissions = z.strictObject({
  default: permissionMode.describe(
    'For a command, an edit or a tool that no rule covers: `sandbox` allows it inside the sandbox and asks outside, `ask` waits for you, `auto-approve` allows it, and `reject` refuses it.',
  ),
  allow: rules.describe(
    'Commands that run without asking. Whole words match; `*` stands for any further words, or none.',
  ),
  deny: rules.describe('Commands that never run. They beat `allow` and `auto-approve`, and add up over all settings.'),
});

const limits = z.strictObject({
  maxDepth: z.int().min(0).describe('How deep the hierarchy may grow. The executive assistant is at depth 0.'),
  maxAgents: z.int().min(0).describe('How many workers may exist at once.'),
  maxWorking: z.int().min(1).describe('How many agents may be in a turn at once. The rest queue.'),
  maxTokenBudget: z
    .number()
    .min(0)
    .describe(
      'Past this many tokens over one EA and all under it, all work stops until the budget is raised or reset. 0: no limit.',
    ),
  maxCostBudget: z
    .number()
    .min(0)
    .describe('As `limits.maxTokenBudget`, in US dollars, for the agents that report a cost. 0: no limit.'),
  goalCost: z
    .number()
    .min(0)
    .describe(
      'Past this many US dollars, a goal that was given to an EA stops and asks whether to go on. 0: no limit.',
    ),
  goalTokens: z.number().min(0).describe('As `limits.goalCost`, in tokens. Cache reads are not counted. 0: no limit.'),
  silentSeconds: z
    .number()
    .min(0)
    .describe('A turn with no sign of life for this long is stopped and tried again. 0: never.'),
});

const health = z.strictObject({
  idleWarning: z
    .number()
    .positive()
    .describe(
      'Seconds without a sign of life after which a working agent shows as quiet, and a terminal agent as idle.',
    ),
  idleCritical: z.number().positive().describe('Seconds without a sign of life after which a working agent is stuck.'),
  errorPatterns: z
    .array(z.string().min(1))
    .describe('Words that put a quiet agent in error when they are in its last output. Case does not matter.'),
});

const recovery = z.strictObject({
  autoResume: z
    .boolean()
    .describe('Go on with interrupted work as soon as a window or `cadre serve` opens the folder.'),
  fallback: z
    .array(z.string())
    .describe(
      'The backends that take over, in order, from an agent that hits a rate limit or an outage. Empty: it waits.',
    ),
  maxWaitMinutes: z
    .number()
    .min(0)
    .describe('An agent that would have to wait longer than this for a limit to end fails instead.'),
});

const watchdog = z.strictObject({
  backend: z
    .string()
    .describe(
      'The backend of an agent that looks into sign-in failures and stuck agents, and reports to you. Empty: there is none.',
    ),
});

const metrics = z.strictObject({
  spawn: z
    .boolean()
    .describe("Record how long each agent takes to start, in `metrics/spawn.jsonl` among the folder's state."),
});

const dashboard = z.strictObject({
  refreshSeconds: z.number().min(0.1).describe('How often the dashboard redraws its clocks and reorders its cards.'),
  showEventQueue: z.boolean().describe('Show the scheduled events in the dashboard.'),
  quotes: z.array(z.string()).describe('Lines of your own that the top of the dashboard shows in turn, a minute each.'),
  sidePane: z.enum(['left', 'right']).describe("Which side the dashboard's side pane is on."),
});

const terminal = z.strictObject({
  namePrefix: z.string().describe("What the name of an agent's terminal starts with."),
});

export const settingsSchema = z.strictObject({
  agent,
  backends,
  builtin: builtinOptions,
  permissions,
  sandbox: sandboxSettings,
  landing: landingSettings,
  forge: forgeSettings,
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
  agent: { default: '', workdir: '.', parkAfterSeconds: 300 },
  backends: {},
  builtin: {},
  permissions: { default: 'sandbox', allow: [], deny: [] },
  sandbox: DEFAULT_SANDBOX,
  landing: DEFAULT_LANDING,
  forge: DEFAULT_FORGE,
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

/** The part of an untrusted layer that only tightens `base` and defines no command, and the keys that were left out. */
export function withoutPrivileges(
  base: Settings,
  layer: SettingsLayer,
  approved: Record<string, unknown> = {},
): { layer: SettingsLayer; ignored: string[] } {
  const { default: mode, allow, deny } = layer.permissions ?? {};
  const loosens = mode !== undefined && isStricter(base.permissions.default, mode);
  const kept = allow?.filter((rule) => base.permissions.allow.includes(rule));
  const { denyRead, ...opened } = layer.sandbox ?? {};
  const { workdir, ...agent } = layer.agent ?? {};
  const landing = Object.entries(layer.landing ?? {});
  const cautious = landing.filter(([key, value]) =>
    [CAUTIOUS_LANDING[key], approved[key]].some((known) => isDeepStrictEqual(known, value)),
  );
  const limits = { ...layer.limits };
  const raised = BUDGETS.filter((key) => ceiling(limits[key] ?? base.limits[key]) > ceiling(base.limits[key]));
  for (const key of raised) limits[key] = base.limits[key];
  return {
    layer: {
      agent,
      health: layer.health,
      dashboard: layer.dashboard,
      terminal: layer.terminal,
      limits,
      sandbox: { denyRead },
      landing: Object.fromEntries(cautious),
      permissions: { deny, ...(mode && !loosens && { default: mode }), ...(kept && { allow: kept }) },
    },
    ignored: [
      // A model's or a forge's address decides where the user's key is sent.
      ...(
        ['backends', 'builtin', 'forge', 'mcp', 'computer', 'slack', 'recovery', 'watchdog', 'metrics'] as const
      ).filter((key) => Object.keys(layer[key] ?? {}).length > 0),
      ...landing.filter((entry) => !cautious.includes(entry)).map(([key]) => `landing.${key}`),
      ...Object.entries(opened).flatMap(([key, value]) =>
        value === true || String(value) === '' ? [] : `sandbox.${key}`,
      ),
      ...(workdir === undefined ? [] : ['agent.workdir']),
      ...(loosens ? ['permissions.default'] : []),
      ...(kept?.length !== allow?.length ? ['permissions.allow'] : []),
      ...raised.map((key) => `limits.${key}`),
    ],
  };
}

const CAUTIOUS_LANDING: Record<string, unknown> = {
  batch: 1,
  setupInputs: [],
  isolation: 'worktree',
  land: 'review',
  hooks: true,
  snapshots: true,
};

const BUDGETS = ['maxTokenBudget', 'maxCostBudget', 'goalCost', 'goalTokens', 'silentSeconds'] as const;

function ceiling(budget: number): number {
  return budget === 0 ? Infinity : budget;
}
