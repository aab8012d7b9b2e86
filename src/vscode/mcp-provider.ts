import * as vscode from 'vscode';
import { version } from '../../package.json';
import { cliOf } from '../controller/command-shim';
import { AGENT_VARIABLE } from '../controller/identity';
import type { Disposable } from '../system/disposable';
import type { Folder } from './folder';
import type { Folders } from './folders';

/** Offers each folder's `cadre mcp-server` to the editor's own chat, which starts it when it is first needed. */
export function offerMcpServer(folders: Folders): Disposable {
  function definitionOf({ name, path: folder, host }: Folder): vscode.McpStdioServerDefinition {
    const label = folders.all.length > 1 ? `Cadre (${name})` : 'Cadre';
    const args = [cliOf(host), 'mcp-server', '--cwd', folder];
    // An editor that an agent started would otherwise pass that agent's token on.
    const env = { ELECTRON_RUN_AS_NODE: '1', CADRE_HOME: host.home, [AGENT_VARIABLE]: null };
    return new vscode.McpStdioServerDefinition(label, process.execPath, args, env, version);
  }

  return vscode.lm.registerMcpServerDefinitionProvider('cadre.mcp', {
    onDidChangeMcpServerDefinitions: folders.onDidChange,
    provideMcpServerDefinitions: () => folders.all.map(definitionOf),
    // Otherwise the server could start first, and hold the folder in the window's place.
    async resolveMcpServerDefinition(server) {
      await folders.all.find((folder) => definitionOf(folder).label === server.label)?.ready();
      return server;
    },
  });
}
