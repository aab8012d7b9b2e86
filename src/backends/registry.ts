import type { BackendDefinition, Settings } from '../config/settings';
import { acpBackend } from './acp/backend';
import { presets } from './acp/presets';
import { customPreset } from './acp/presets/custom';
import type { Backend } from './contract';

export function backendFrom(name: string, { command, args = [], env = {}, cwd }: BackendDefinition): Backend {
  return acpBackend(customPreset(name, { command, args, env, cwd }));
}

/** Every backend by name, in the order of detection. The user's own replaces a preset of the same name. */
export function backendsOf(settings: Settings): Map<string, Backend> {
  return new Map([
    ...Object.entries(presets).map(([name, preset]) => [name, acpBackend(preset)] as const),
    ...Object.entries(settings.backends).map(([name, definition]) => [name, backendFrom(name, definition)] as const),
  ]);
}
