import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { backendsOf } from '../../backends/registry';
import { LiveSettings } from '../../config/live-settings';
import { withoutSlackTokens } from '../../config/slack';
import { withoutTokens } from '../../config/tokens';
import { SecretStore } from '../../store/secrets';
import { createProcesses } from '../../system/guard/client';
import type { Host } from '../host';
import type { SetupReport } from './check';
import { survey } from './survey';

type Bare = Pick<Host, 'home' | 'installation' | 'overrides' | 'environment' | 'abilities' | 'backends'>;

/** `check_setup` for a window that has no folder, and so no controller. What concerns a folder is left out. */
export async function checkSetupWithoutFolder(host: Bare, ask: boolean, signal: AbortSignal): Promise<SetupReport> {
  const { home, abilities } = host;
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'cadre-'));
  const processes = createProcesses(path.join(host.installation, 'dist', 'guard.js'));
  const settings = new LiveSettings({ home, folder, overrides: () => host.overrides(), trusted: () => false });
  try {
    const backends = new Map([...backendsOf(settings.current, abilities), ...(host.backends?.() ?? [])]);
    const env = withoutTokens(withoutSlackTokens(await host.environment(processes)), settings.current);
    const secrets = new SecretStore(home, abilities);
    return await survey({ stateDir: folder, settings, processes, abilities, secrets, backends, env }, ask, signal);
  } finally {
    settings.dispose();
    await processes.dispose();
    await fs.rm(folder, { recursive: true, force: true });
  }
}
