import type { BackendDefinition } from '../config/backends';
import { mergeMcp } from '../config/mcp';
import type { Settings } from '../config/settings';
import { acpBackend } from './acp/backend';
import { presets } from './acp/presets';
import { customPreset } from './acp/presets/custom';
import type { HostAbilities } from './builtin/abilities';
import { builtinBackend } from './builtin/backend';
import type { Backend } from './contract';
import { processBackend } from './process/backend';
import { terminalBackend } from './terminal/backend';

/** The built-in agent's own options are laid over the settings `builtin.*`. */
export function backendFrom(
  label: string,
  definition: BackendDefinition,
  settings: Settings,
  abilities?: HostAbilities,
): Backend {
  switch (definition.kind) {
    case 'acp':
      return acpBackend(customPreset(label, definition), {}, settings.mcp);
    case 'process':
      return processBackend(label, definition);
    case 'terminal':
      return terminalBackend(label, definition);
    case 'builtin': {
      const mcp = mergeMcp(mergeMcp(settings.mcp, settings.builtin.mcp), definition.mcp);
      return builtinBackend({ ...settings.builtin, ...definition, mcp }, abilities);
    }
  }
}

/** Every backend by name, in the order of detection. The user's own replaces one of Cadre's of the same name. */
export function backendsOf(settings: Settings, abilities?: HostAbilities): Map<string, Backend> {
  const defined = (name: string, definition: BackendDefinition): [string, Backend] => [
    name,
    backendFrom(name, definition, settings, abilities),
  ];
  return new Map<string, Backend>([
    ...Object.entries(presets).map(([name, preset]) => [name, acpBackend(preset, {}, settings.mcp)] as const),
    defined('builtin', { kind: 'builtin' }),
    ...Object.entries(settings.backends).map(([name, definition]) => defined(name, definition)),
  ]);
}
