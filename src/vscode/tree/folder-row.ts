import * as vscode from 'vscode';
import type { Problem } from '../../config/problem';
import type { Folder } from '../folder';
import { spendText } from '../wording';

export function folderRow(folder: Folder): vscode.TreeItem {
  const spend = spendText([...folder.agents.values()].map((agent) => agent.spend));
  const notes = [
    folder.uri.fsPath,
    spend?.endsWith('+') && 'Some agents report no cost, so the real total is higher.',
    folder.otherHost && `Its agents run in ${folder.otherHost}.`,
  ];
  return {
    id: folder.uri.toString(),
    label: folder.name,
    description: spend,
    tooltip: notes.filter(Boolean).join('\n'),
    iconPath: new vscode.ThemeIcon('root-folder'),
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    contextValue: 'folder',
  };
}

export function problemRow({ severity, message, file }: Problem): vscode.TreeItem {
  const color = new vscode.ThemeColor(severity === 'error' ? 'list.errorForeground' : 'list.warningForeground');
  return {
    // A whole path would fill the row before the message begins.
    label: file === undefined ? message : message.replace(file, file.split(/[\\/]/).at(-1) ?? file),
    tooltip: message,
    iconPath: new vscode.ThemeIcon(severity, color),
    command:
      file === undefined
        ? { command: 'cadre.openSettings', title: 'Open Settings' }
        : { command: 'vscode.open', title: 'Open File', arguments: [vscode.Uri.file(file)] },
  };
}
