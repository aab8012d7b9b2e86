import { isDeepStrictEqual } from 'node:util';
import { isStricter, permissionOf } from './backends';
import type { Settings, SettingsLayer } from './settings';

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
  const { workdir, runOn: place, default: backend, ...agent } = layer.agent ?? {};
  // One of the user's own backends may have a mode of its own.
  const backendMode = backend === base.agent.default ? undefined : permissionOf(base.backends[backend ?? '']);
  const isLenient = backendMode !== undefined && isStricter(base.permissions.default, backendMode);
  const landing = Object.entries(layer.landing ?? {});
  const cautious = landing.filter(([key, value]) =>
    [CAUTIOUS_LANDING[key], approved[key]].some((known) => isDeepStrictEqual(known, value)),
  );
  const limits = { ...layer.limits };
  const raised = BUDGETS.filter((key) => ceiling(limits[key] ?? base.limits[key]) > ceiling(base.limits[key]));
  for (const key of raised) limits[key] = base.limits[key];
  return {
    layer: {
      agent: { ...agent, ...(backend !== undefined && !isLenient && { default: backend }) },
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
        [
          'backends',
          'builtin',
          'forge',
          'remote',
          'mcp',
          'computer',
          'slack',
          'recovery',
          'watchdog',
          'metrics',
        ] as const
      ).filter((key) => Object.keys(layer[key] ?? {}).length > 0),
      ...landing.filter((entry) => !cautious.includes(entry)).map(([key]) => `landing.${key}`),
      ...Object.entries(opened).flatMap(([key, value]) =>
        value === true || String(value) === '' ? [] : `sandbox.${key}`,
      ),
      ...(isLenient ? ['agent.default'] : []),
      ...(workdir === undefined ? [] : ['agent.workdir']),
      ...(place === undefined ? [] : ['agent.runOn']),
      ...(loosens ? ['permissions.default'] : []),
      ...(kept?.length !== allow?.length ? ['permissions.allow'] : []),
      ...raised.map((key) => `limits.${key}`),
    ],
  };
}

const CAUTIOUS_LANDING: Record<string, unknown> = {
  batch: 1,
  parallel: 1,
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
