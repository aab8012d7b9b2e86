import * as vscode from 'vscode';
import type { AgentView } from '../../org/view';
import { headAndTail, oneLine } from '../../system/excerpt';
import { HOLD_LABELS, spendText, titleOf } from '../wording';
import type { AgentNode } from './nodes';

export const ATTENTION_SCHEME = 'cadre-attention';

interface Look {
  icon: string;
  color?: string;
  state: string;
}

function lookOf(agent: AgentView, asks: boolean): Look {
  const warning = 'list.warningForeground';
  if (agent.killed) return { icon: 'circle-slash', color: 'disabledForeground', state: 'Ended' };
  if (asks) return { icon: 'shield', color: warning, state: 'Needs permission' };
  if (agent.signingIn) return { icon: 'key', color: warning, state: 'Signing in' };
  if (agent.hold && !agent.busy) {
    const state = HOLD_LABELS[agent.hold.kind];
    if (agent.health === 'error') return { icon: 'error', color: 'list.errorForeground', state };
    return { icon: agent.hold.kind === 'sign-in' ? 'key' : 'debug-pause', color: warning, state };
  }
  if (agent.health === 'queued') return { icon: 'clock', state: 'Queued' };
  if (agent.busy) {
    const state = agent.health === 'starting' ? 'Starting' : (agent.activity ?? agent.status ?? 'Working');
    return { icon: 'loading~spin', color: 'progressBar.background', state };
  }
  if (agent.delegating) return { icon: 'organization', color: 'progressBar.background', state: 'Waiting for workers' };
  return { icon: 'circle-large-outline', state: 'Idle' };
}

export function agentRow(
  node: AgentNode,
  agent: AgentView,
  facts: { asks: boolean; hasChildren: boolean },
): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const { icon, color, state } = lookOf(agent, facts.asks);
  const spend = spendText([agent.spend]);
  const title = titleOf(agent);
  const description = [agent.backendLabel, state, spend].filter(Boolean).join(' · ');
  const traits = {
    [agent.parent === undefined ? 'ea' : 'worker']: true,
    [agent.killed ? 'killed' : 'live']: true,
    busy: agent.busy,
    held: agent.hold !== undefined && !agent.busy,
    modes: agent.modes.length > 1,
  };
  return {
    // VS Code 1.114 leaves a row collapsed when it gains its first child, unless it counts as a new row.
    id: `${node.folder}#${agent.key}${facts.hasChildren ? '+' : ''}`,
    // The whole title would leave no room for the description.
    label: agent.parent === undefined ? 'EA' : agent.name,
    // The state goes last: it is the longest part, and the one that a narrow side bar cuts off.
    description: [agent.backendLabel, spend, oneLine(state, 80)].filter(Boolean).join(' · '),
    tooltip: tooltip(agent, `${title}\n${description}`),
    iconPath: new vscode.ThemeIcon(icon, color === undefined ? undefined : new vscode.ThemeColor(color)),
    collapsibleState: facts.hasChildren ? Expanded : None,
    contextValue: Object.keys(traits)
      .filter((trait) => traits[trait])
      .join(' '),
    resourceUri: facts.asks || traits.held ? vscode.Uri.from({ scheme: ATTENTION_SCHEME, path: '/agent' }) : undefined,
    command: { command: 'cadre.openChat', title: 'Open Chat', arguments: [node] },
    accessibilityInformation: { label: `${title}, ${description}` },
  };
}

/** Plain text, since most of it is an agent's. */
function tooltip({ hold, status, task, model, spend }: AgentView, summary: string): string {
  const tokens =
    spend.inputTokens === undefined ? 'not reported' : `${spend.inputTokens} in, ${spend.outputTokens ?? 0} out`;
  return [
    summary,
    hold && headAndTail(hold.message, 600),
    status && `Status: ${status}`,
    task && `Task: ${oneLine(task, 400)}`,
    model && `Model: ${model}`,
    `Tokens: ${tokens}`,
    spend.costUsd === undefined && 'Cost: not reported',
  ]
    .filter(Boolean)
    .join('\n');
}
