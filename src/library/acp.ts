import path from 'node:path';
import type { z } from 'zod';
import { acpBackend } from '../backends/acp/backend';
import { customPreset } from '../backends/acp/presets/custom';
import { acpDefinition } from '../config/backends';
import { checked } from './checked';
import { StandaloneBackend, type StandaloneOptions } from './standalone';

export type { PermissionFunction, PermissionPrompt } from '../permissions/approver';
export type { BackendResult, Prompt, RunOptions, StandaloneBackend, StreamEvent } from './standalone';

/** `systemPrompt` is given once. `permission` defaults to `auto-approve`. */
export interface AcpBackendOptions
  extends Omit<z.infer<typeof acpDefinition>, 'kind' | 'permission'>, StandaloneOptions {
  kind?: 'acp';
  /** Lets the agent load the current folder's own configuration, which can run commands. Default: false. */
  trustsFolder?: boolean;
}

/** An ACP agent: started by its first run, and kept with its one conversation until `dispose`. */
export function createAcpBackend({
  systemPrompt,
  permission,
  trustsFolder,
  ...options
}: AcpBackendOptions): StandaloneBackend {
  const mode = typeof permission === 'function' ? undefined : permission;
  const definition = checked('createAcpBackend', acpDefinition, { ...options, kind: 'acp', permission: mode });
  const backend = acpBackend(customPreset(path.basename(definition.command), definition));
  return new StandaloneBackend(backend, { systemPrompt, permission }, trustsFolder);
}
