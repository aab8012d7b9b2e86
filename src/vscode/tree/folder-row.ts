import * as vscode from 'vscode';
import { HOW_TO_STOP, SLACK_PROBLEM } from '../../config/problem';
import type { Folder } from '../folder';
import { inert, spendText } from '../wording';
import type { ProblemNode } from './nodes';

export function folderRow(folder: Folder): vscode.TreeItem {
  const spend = spendText([...folder.agents.values()].map((agent) => agent.spend));
  const description = [folder.isInBackground && 'in background', spend].filter(Boolean).join(' · ');
  const notes = [
    folder.uri.fsPath,
    spend?.endsWith('+') && 'Some agents report no cost, so the real total is higher.',
    folder.otherHost && `Its agents run in ${folder.otherHost}.`,
  ];
  return {
    id: folder.uri.toString(),
    label: folder.name,
    description,
    tooltip: notes.filter(Boolean).join('\n'),
    iconPath: new vscode.ThemeIcon('root-folder'),
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    contextValue: 'folder',
    accessibilityInformation: { label: [folder.name, description].filter(Boolean).join(', ') },
  };
}

export function problemRow(node: ProblemNode): vscode.TreeItem {
  const { severity, message, file } = node.problem;
  const color = new vscode.ThemeColor(severity === 'error' ? 'list.errorForeground' : 'list.warningForeground');
  return {
    // A whole path would fill the row before the message begins.
    label: inert(file === undefined ? message : message.replace(file, file.split(/[\\/]/).at(-1) ?? file)),
    tooltip: message,
    iconPath: new vscode.ThemeIcon(severity, color),
    command: problemCommand(node),
  };
}

/** Leads to where the problem can be dealt with. */
export function problemCommand({ folder, problem: { file, watchdog, message } }: ProblemNode): vscode.Command {
  if (watchdog !== undefined)
    return { command: 'cadre.openChat', title: 'Open Chat', arguments: [{ folder, agent: watchdog }] };
  if (message.startsWith(SLACK_PROBLEM))
    return { command: 'cadre.setUpSlack', title: 'Set Up Slack', arguments: [{ folder }] };
  if (message.includes(HOW_TO_STOP))
    return { command: 'cadre.stopBackground', title: 'Stop Background Controller', arguments: [{ folder }] };
  if (file === undefined) return { command: 'cadre.openSettings', title: 'Open Settings' };
  return { command: 'vscode.open', title: 'Open File', arguments: [vscode.Uri.file(file)] };
}
