import type { Environment } from '../system/child';
import type { Settings } from './settings';

/**
 * An agent that had the forge's token could push and merge in the user's name, and one with Temporal's key could run commands on
 * every runner. Each also goes if it stands under a second name.
 */
export function withoutTokens(env: Environment, { forge, remote }: Pick<Settings, 'forge' | 'remote'>): Environment {
  const tokens = [forge.tokenEnv, remote.apiKeyEnv].flatMap((name) => tokenIn(env, name) ?? []);
  return tokens.length === 0
    ? env
    : Object.fromEntries(Object.entries(env).filter(([, value]) => !tokens.includes(value.trim())));
}

/** Windows ignores the case of a variable's name. */
export function tokenIn(env: Environment, name: string): string | undefined {
  const spelling =
    process.platform === 'win32' && Object.keys(env).find((key) => key.toUpperCase() === name.toUpperCase());
  return env[spelling || name]?.trim() || undefined;
}
