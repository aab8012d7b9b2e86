import * as vscode from 'vscode';
import { withSlack } from '../bridges/slack/host';
import type { Override } from '../config/live-settings';
import type { Host } from '../controller/host';
import type { Buffers } from '../system/agent-files';
import { cadreHome } from '../store/layout';
import { realPath } from '../system/paths';
import { loginShellEnvironment } from '../system/shell-env';
import type { WindowSecrets } from './builtin/secrets';
import { editorProxy, editorSettings } from './settings';

export const WINDOW = 'a VS Code window';

/** A window as the host of one folder's controller. */
export function windowHost(
  folder: vscode.Uri,
  window: Pick<Host, 'installation' | 'abilities' | 'backends' | 'log' | 'info'>,
  secrets: WindowSecrets,
): Host {
  // The settings of another window on the folder. They apply once this window has lost its connection and can hear of
  // no change.
  let borrowed: Override[] | undefined;
  return withSlack({
    ...window,
    name: WINDOW,
    kind: 'editor',
    home: cadreHome(process.env),
    runsAgents: true,
    attended: true,
    trustsFolder: true,
    overrides: () => (secrets.isSilent && borrowed ? borrowed : editorSettings(folder)),
    async useWindowSettings(other) {
      borrowed = other.overrides;
      secrets.learn(other.secrets);
      await secrets.isConnected();
    },
    environment: (processes) => loginShellEnvironment(process.env, processes),
    proxy: editorProxy,
    buffers: editorBuffers,
    serveMcp: async (...connection) => (await import('../bridges/mcp-server')).serveMcp(...connection),
  });
}

function unsavedDocument(path: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(
    ({ isDirty, uri }) => isDirty && uri.scheme === 'file' && realPath(uri.fsPath) === realPath(path),
  );
}

const editorBuffers: Buffers = {
  unsavedText: (path) => unsavedDocument(path)?.getText(),
  async replace(path, text) {
    const document = unsavedDocument(path) ?? (await vscode.workspace.openTextDocument(vscode.Uri.file(path)));
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, document.validateRange(new vscode.Range(0, 0, document.lineCount, 0)), text);
    if (!(await vscode.workspace.applyEdit(edit)) || !(await document.save())) {
      throw new Error(`The editor could not save ${path}.`);
    }
  },
};
