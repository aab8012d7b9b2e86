import * as vscode from 'vscode';
import type { Override } from '../config/live-settings';
import type { Environment } from '../system/child';
import { authoritiesIn, proxyVariables, routeFetch } from '../system/network';

/**
 * Gives only the values that are set, level by level, so that VS Code's defaults do not override config.yaml and deny
 * rules add up.
 */
export function editorSettings(folder: vscode.Uri): Override[] {
  const set = vscode.workspace.getConfiguration(undefined, folder).inspect('cadre');
  return [
    { source: 'VS Code user settings', value: set?.globalValue },
    { source: 'VS Code workspace settings', value: set?.workspaceValue },
    { source: 'VS Code folder settings', value: set?.workspaceFolderValue },
  ].filter(({ value }) => value !== undefined);
}

/** `http.proxy` and `http.noProxy`, which only the user's own settings can set. */
export function editorProxy(): Environment {
  const http = vscode.workspace.getConfiguration('http');
  if (http.get('proxySupport') === 'off') return {};
  return proxyVariables(http.get<string | null>('proxy')?.trim() ?? '', http.get('noProxy') ?? [], process.env);
}

/**
 * VS Code's `fetch` finds the proxy by itself, also the system's, but it ignores NODE_EXTRA_CA_CERTS. With
 * `http.proxySupport: on` it would leave the proxy out for a request that has a dispatcher.
 */
export function trustExtraAuthorities(): void {
  const keepsProxy = vscode.workspace.getConfiguration('http').get('proxySupport') !== 'on';
  if (keepsProxy && authoritiesIn(process.env).length > 0) routeFetch({ ...process.env, ...editorProxy() });
}

/** In the user's settings, unless a narrower level sets it and would hide the new value. */
export async function saveSetting(key: string, value: unknown, folder?: vscode.Uri): Promise<void> {
  const settings = vscode.workspace.getConfiguration('cadre', folder);
  const { workspaceFolderValue, workspaceValue } = settings.inspect(key) ?? {};
  const { WorkspaceFolder, Workspace, Global } = vscode.ConfigurationTarget;
  await settings.update(key, value, workspaceFolderValue ? WorkspaceFolder : workspaceValue ? Workspace : Global);
}
