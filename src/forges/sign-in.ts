import os from 'node:os';
import type { ForgeSettings } from '../config/forge';
import { tokenIn } from '../config/tokens';
import type { Environment, Processes } from '../system/child';
import { findProgram } from '../system/find-program';
import { outputOf } from '../system/output-of';
import { withAbsolutePath } from '../system/variables';
import { configuredSite } from './address';
import { ForgeError, type Site } from './forge';
import type { SignIn } from './http';

/** A locked keyring may ask for its password. */
const GH_TIMEOUT_MS = 20_000;
/** `gh` would hand these out for any host, and agents have them unless `forge.tokenEnv` names them. */
const GH_VARIABLES = /^(?:GH|GITHUB)_(?:ENTERPRISE_)?TOKEN$/i;

/** Where a user's token may be. */
export interface TokenSources {
  processes: Processes;
  /** The user's, with the token that agents do not get. */
  environment(): Promise<Environment>;
  /** From the editor's account on the GitHub at this address. */
  editorToken(url: string): Promise<string | undefined>;
}

/** Nothing if the user is not signed in to that forge. */
export async function findSignIn(
  site: Site,
  settings: ForgeSettings,
  sources: TokenSources,
): Promise<SignIn | undefined> {
  const env = await sources.environment();
  const { tokenEnv } = settings;
  const named = site.url === configuredSite(settings).url ? tokenIn(env, tokenEnv) : undefined;
  if (named !== undefined) {
    if (/[^!-~]/.test(named))
      throw new ForgeError(`$${tokenEnv} is not a token: it has a space or a special character.`);
    return { token: named, renewal: `Put a new one in $${tokenEnv}, and start Cadre again.` };
  }
  if (site.kind !== 'github') return undefined;
  const fromEditor = await sources.editorToken(site.url);
  if (fromEditor !== undefined) return { token: fromEditor, renewal: 'Sign in to GitHub again in VS Code.' };
  const { host } = new URL(site.url);
  const fromGh = await ghToken(host, env, sources.processes);
  return fromGh === undefined ? undefined : { token: fromGh, renewal: `Run "gh auth login --hostname ${host}".` };
}

export function notSignedIn(site: Site, settings: ForgeSettings): ForgeError {
  const { host } = new URL(site.url);
  const isConfigured = site.url === configuredSite(settings).url;
  const ways = [
    site.kind === 'github' && `run "gh auth login --hostname ${host}"`,
    site.kind === 'github' && 'run "Cadre: Sign In to GitHub" in VS Code',
    isConfigured &&
      (settings.tokenEnv === ''
        ? 'set forge.tokenEnv to the name of a variable that holds your token'
        : `put your token in $${settings.tokenEnv} and start Cadre again`),
  ];
  return new ForgeError(`You are not signed in to ${host}. To sign in, ${ways.filter(Boolean).join(', or ')}.`, {
    retryAt: 0,
    needsUser: true,
    lacksSignIn: site.kind === 'github',
  });
}

async function ghToken(host: string, users: Environment, processes: Processes): Promise<string | undefined> {
  const env = withAbsolutePath(Object.fromEntries(Object.entries(users).filter(([name]) => !GH_VARIABLES.test(name))));
  const place = { cwd: os.homedir(), env };
  const command = await findProgram('gh', place);
  if (command === undefined) return undefined;
  const args = ['auth', 'token', '--hostname', host];
  const { code, stdout } = await outputOf(processes, { ...place, command, args }, GH_TIMEOUT_MS);
  return code === 0 ? stdout.trim() || undefined : undefined;
}
