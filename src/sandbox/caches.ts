import fs from 'node:fs';
import path from 'node:path';
import { PRIVATE_DIR } from '../store/layout';
import type { Environment } from '../system/child';

/** The variable by which each tool finds the folder that it writes to between runs. */
const FOLDERS = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  YARN_GLOBAL_FOLDER: 'yarn',
  COREPACK_HOME: 'corepack',
  BUN_INSTALL_CACHE_DIR: 'bun',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  IPYTHONDIR: 'ipython',
  JUPYTER_RUNTIME_DIR: 'jupyter',
  MPLCONFIGDIR: 'matplotlib',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  GOCACHE: 'go-build',
  GRADLE_USER_HOME: 'gradle',
  NUGET_PACKAGES: 'nuget',
};

/**
 * The environment with every package cache moved into `folder`. The user's own caches stay unwritable, because what is in
 * them later runs outside.
 */
export async function withCaches(
  env: Environment,
  home: string,
  folder: string,
  project: string,
): Promise<Environment> {
  await fs.promises.mkdir(folder, PRIVATE_DIR);
  // One that has not been used for a month is deleted.
  await fs.promises.utimes(folder, new Date(), new Date());
  const folders: Environment = { ...FOLDERS };
  // npm warns of a setting that it does not know.
  if (fs.existsSync(path.join(project, 'pnpm-lock.yaml')))
    folders.npm_config_store_dir = folders.pnpm_config_store_dir = 'pnpm';
  const moved = Object.keys(folders).map((name) => name.toUpperCase());
  const browsers = path.join(env.XDG_CACHE_HOME ?? path.join(home, '.cache'), 'ms-playwright');
  return {
    ...(fs.existsSync(browsers) && { PLAYWRIGHT_BROWSERS_PATH: browsers }),
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !moved.includes(name.toUpperCase()))),
    ...Object.fromEntries(Object.entries(folders).map(([name, place]) => [name, path.join(folder, place)])),
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} -Dmaven.repo.local=${path.join(folder, 'maven')}`.trim(),
    npm_config_update_notifier: 'false',
  };
}

/** Cargo keeps its settings with its cache. The link is made inside, where a link that an agent left can do no harm. */
export function cacheLinks(env: Environment, home: string, folder: string): Record<string, string> {
  const settings = path.join(env.CARGO_HOME ?? path.join(home, '.cargo'), 'config.toml');
  return fs.existsSync(settings) ? { [path.join(folder, FOLDERS.CARGO_HOME, 'config.toml')]: settings } : {};
}
