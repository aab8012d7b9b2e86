import * as vscode from 'vscode';
import { ACCOUNT_SECRETS } from '../forges/account';

const SCOPES = ['repo', 'workflow'];

/**
 * VS Code's account on the GitHub at this address. Its account for GitHub Enterprise belongs to the server that its own
 * setting names, so that token is given for no other.
 */
export function githubSession(
  url: string,
  options: vscode.AuthenticationGetSessionOptions,
): Thenable<vscode.AuthenticationSession | undefined> {
  if (url === 'https://github.com') return vscode.authentication.getSession('github', SCOPES, options);
  const enterprise = vscode.workspace.getConfiguration('github-enterprise').get<string>('uri') ?? '';
  if (URL.parse(enterprise)?.origin !== new URL(url).origin) return Promise.resolve(undefined);
  return vscode.authentication.getSession('github-enterprise', SCOPES, options);
}

/** For an account, the storage only says that the user has let Cadre use it. Its token stays with VS Code. */
export async function secretIn(storage: vscode.SecretStorage, name: string): Promise<string | undefined> {
  const stored = await storage.get(name);
  if (stored === undefined || !name.startsWith(ACCOUNT_SECRETS)) return stored;
  // The extension that provides the account may have been turned off since.
  const [session] = await Promise.allSettled([githubSession(name.slice(ACCOUNT_SECRETS.length), { silent: true })]);
  return session.status === 'fulfilled' ? session.value?.accessToken : undefined;
}
