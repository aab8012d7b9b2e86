import { z } from 'zod';

/** From the most lenient to the strictest. */
export const PERMISSION_MODES = ['auto-approve', 'ask', 'reject'] as const;
export const permissionMode = z.enum(PERMISSION_MODES);
export type PermissionMode = z.infer<typeof permissionMode>;

const rules = z.array(z.string().regex(/\S/, 'a rule needs at least one word'));

export const backendDefinition = z.strictObject({
  kind: z.literal('acp'),
  command: z.string().min(1, 'it cannot be empty').describe('The program to start.'),
  args: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string()).optional().describe("Added to the user's environment."),
  cwd: z.string().optional().describe("Relative to the agent's folder."),
  permission: permissionMode.optional().describe('Replaces `permissions.default` for agents on this backend.'),
});
export type BackendDefinition = z.infer<typeof backendDefinition>;

const agent = z.strictObject({
  default: z
    .string()
    .describe(
      'The backend of the executive assistant, and of workers that name none: `claude`, `codex`, `gemini`, `cursor`, `opencode` or a key of `backends`. Empty: the first one detected.',
    ),
});

const backends = z
  .record(z.string().regex(/^[\w.-]+$/, 'a backend name has only letters, digits, "_", "." and "-"'), backendDefinition)
  .describe('Your own ACP agents, by name.');

const permissions = z.strictObject({
  default: permissionMode.describe('What happens when no rule covers a command, an edit or a tool.'),
  allow: rules.describe(
    'Commands that run without asking. Whole words match; `*` stands for any further words, or none.',
  ),
  deny: rules.describe('Commands that never run. They beat `allow` and `auto-approve`, and add up over all settings.'),
});

const limits = z.strictObject({
  maxDepth: z.int().min(0).describe('How deep the hierarchy may grow. The executive assistant is at depth 0.'),
  maxAgents: z.int().min(0).describe('How many workers may exist at once.'),
  maxWorking: z.int().min(1).describe('How many agents may be in a turn at once. The rest queue.'),
});

export const settingsSchema = z.strictObject({ agent, backends, permissions, limits });
export type Settings = z.infer<typeof settingsSchema>;

/** What one source sets. */
export const settingsLayer = z
  .strictObject({ agent: agent.partial(), backends, permissions: permissions.partial(), limits: limits.partial() })
  .partial();
export type SettingsLayer = z.infer<typeof settingsLayer>;

export const DEFAULT_SETTINGS: Settings = {
  agent: { default: '' },
  backends: {},
  permissions: { default: 'ask', allow: [], deny: [] },
  limits: { maxDepth: 8, maxAgents: 200, maxWorking: 8 },
};

export function applyLayer(base: Settings, layer: SettingsLayer): Settings {
  const deny = [...base.permissions.deny, ...(layer.permissions?.deny ?? [])];
  return {
    agent: { ...base.agent, ...layer.agent },
    backends: { ...base.backends, ...layer.backends },
    permissions: { ...base.permissions, ...layer.permissions, deny },
    limits: { ...base.limits, ...layer.limits },
  };
}

/** The part of an untrusted layer that only tightens `base` and defines no command, and the keys that were left out. */
export function withoutPrivileges(base: Settings, layer: SettingsLayer): { layer: SettingsLayer; ignored: string[] } {
  const { backends: defined = {}, permissions: { default: mode, allow, deny } = {}, ...rest } = layer;
  const loosens =
    mode !== undefined && PERMISSION_MODES.indexOf(mode) < PERMISSION_MODES.indexOf(base.permissions.default);
  const kept = allow?.filter((rule) => base.permissions.allow.includes(rule));
  return {
    layer: { ...rest, permissions: { deny, ...(mode && !loosens && { default: mode }), ...(kept && { allow: kept }) } },
    ignored: [
      ...(Object.keys(defined).length > 0 ? ['backends'] : []),
      ...(loosens ? ['permissions.default'] : []),
      ...(kept?.length !== allow?.length ? ['permissions.allow'] : []),
    ],
  };
}
