import fs from 'node:fs';
import path from 'node:path';
import type { Needs } from '../../../sandbox/sandboxes';
import type { AgentPlace } from '../../contract';
import { homeIn, namesIn, readText } from '../../project/config-file';
import { allOf } from './model-access';
import { providerAccess } from './opencode-providers';
import { withPrivateHome, type VendorFolder } from './private-home';

const TOKENS = ['access', 'refresh', 'expires'];
/** What it installs for its plugins at each start, which must be writable if it is out of date. */
const PACKAGE_FILES = ['package.json', 'package-lock.json'];
const QUIET_HOSTS = ['models.opencode.ai', 'models.dev'];
const QUIET = {
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
};

export async function opencodeNeeds({ env, stateDir }: AgentPlace): Promise<Needs> {
  const home = homeIn(env);
  const folderOf = (variable: string, usual: string): VendorFolder => ({
    real: path.join(env[variable] ?? path.join(home, usual), 'opencode'),
    variable,
    namesParent: true,
  });
  const config = folderOf('XDG_CONFIG_HOME', '.config');
  const data = folderOf('XDG_DATA_HOME', '.local/share');
  const state = folderOf('XDG_STATE_HOME', '.local/state');
  const cache = folderOf('XDG_CACHE_HOME', '.cache').real;
  const copiesOf = async ({ real }: VendorFolder, names: string[]): Promise<Record<string, string>> =>
    Object.fromEntries(
      await Promise.all(names.map(async (name) => [name, await readText(path.join(real, name))] as const)),
    );
  const tokens = (signIn: object) => Object.keys(signIn).map((provider) => TOKENS.map((name) => [provider, name]));
  const extra = env.OPENCODE_CONFIG_DIR ? [{ real: env.OPENCODE_CONFIG_DIR, variable: 'OPENCODE_CONFIG_DIR' }] : [];
  const withSettings = async (folder: VendorFolder): Promise<VendorFolder> => ({
    ...folder,
    settings: /^(?!\.git$)/,
    copies: await copiesOf(folder, PACKAGE_FILES),
  });
  const folders = [
    ...(await Promise.all([config, ...extra].map(withSettings))),
    { ...data, signIn: { name: 'auth.json', tokens } },
    // It holds the model that was chosen last.
    { ...state, copies: await copiesOf(state, ['model.json']) },
  ];
  const [catalogue, programs] = [path.join(cache, 'models.json'), path.join(cache, 'bin')];
  // No variable moves this one. OpenCode 1.19 must be able to add a file to it, so only what it holds is shown.
  const installed = path.join(home, '.opencode');
  const signIn = path.join(data.real, 'auth.json');
  const access = allOf(
    await providerAccess(env, { config: config.real, signIn, catalogue }),
    {
      keys: ['OPENCODE_CONFIG_CONTENT', 'OPENCODE_AUTH_CONTENT'],
      // It also loads Claude Code's instructions and skills.
      read: ['CLAUDE.md', 'skills'].map((name) => path.join(home, '.claude', name)),
    },
    { read: (await namesIn(installed)).map((name) => path.join(installed, name)) },
  );
  return withPrivateHome(stateDir, folders, {
    ...access,
    cache: 'opencode',
    quietHosts: QUIET_HOSTS,
    env: {
      ...QUIET,
      // Its cache inside starts empty, so it is led to the list of models and the ripgrep that it has downloaded outside.
      ...(fs.existsSync(catalogue) && { OPENCODE_MODELS_PATH: env.OPENCODE_MODELS_PATH ?? catalogue }),
      ...(fs.existsSync(programs) && env.PATH && { PATH: env.PATH + path.delimiter + programs }),
    },
  });
}
