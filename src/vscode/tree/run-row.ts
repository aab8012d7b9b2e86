import * as vscode from 'vscode';
import { oneLine } from '../../system/excerpt';
import type { RunSummary } from '../../teams/view';
import { inert, isActive, isResumable, moment, PHASES, progressText, runSpendText } from '../wording';
import { markOf } from './marks';
import type { RunNode } from './nodes';
import { stateIcon } from './state-icon';

export function runRow(node: RunNode, run: RunSummary, hasChildren: boolean): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const look = PHASES[run.phase];
  const description = [look.label, progressText(run), runSpendText(run)].filter(Boolean).join(' · ');
  const notes = [run.goal && `Goal: ${oneLine(run.goal, 400)}`, `Started: ${moment(run.startedAt)}`];
  return {
    // The `+` is for the reason given in `agentRow`.
    id: `${node.folder}#run ${run.id}${hasChildren ? '+' : ''}`,
    label: inert(run.name),
    description,
    tooltip: [`Run of ${run.name}`, description, ...notes].filter(Boolean).join('\n'),
    iconPath: stateIcon(look),
    collapsibleState: hasChildren ? Expanded : None,
    contextValue: ['run', isActive(run) ? 'active' : 'over', isResumable(run) && 'resumable'].filter(Boolean).join(' '),
    resourceUri: run.phase === 'approval' || run.phase === 'interrupted' ? markOf('need') : undefined,
    command: { command: 'cadre.openRun', title: 'Open Run', arguments: [node] },
    accessibilityInformation: { label: `Run of ${run.name}, ${description}` },
  };
}
