import * as vscode from 'vscode';

/** `column` is where it opens unless it replaces a restored tab. */
export function createTab(viewType: string, column: vscode.ViewColumn, preserveFocus: boolean): vscode.WebviewPanel {
  const { tabGroups } = vscode.window;
  // A tab that a reload restored behind another is not handed to the serializer until it is shown. This one replaces it.
  const dormant = tabGroups.all
    .flatMap((group) => group.tabs)
    .find(({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(viewType));
  const viewColumn = dormant?.group.viewColumn ?? column;
  if (dormant) void tabGroups.close(dormant, true);
  // The editor's Find would see only the part of a chat that is drawn, so the chat has its own.
  const options = { retainContextWhenHidden: true, enableFindWidget: viewType !== 'cadre.chat' };
  return vscode.window.createWebviewPanel(viewType, 'Cadre', { viewColumn, preserveFocus }, options);
}

/** Where an editor opens without covering the page. */
export function columnBeside(panel: vscode.WebviewPanel): vscode.ViewColumn {
  const other = vscode.window.tabGroups.all.find((group) => group.viewColumn !== panel.viewColumn);
  return other?.viewColumn ?? vscode.ViewColumn.Beside;
}
