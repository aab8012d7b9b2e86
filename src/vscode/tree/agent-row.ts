import * as vscode from 'vscode';
import type { AgentView, SandboxStatus } from '../../agents/view';
import { isInQueue } from '../../changes/state';
import type { ChangeView } from '../../changes/view';
import { isChangeNeed } from '../../controller/needs';
import { headAndTail, oneLine } from '../../system/excerpt';
import {
  ASKING,
  awaitsUser,
  backendText,
  changeLook,
  clashText,
  healthNotes,
  inert,
  isAiling,
  isEa,
  spendText,
  stateOf,
  titleOf,
  type StateLook,
} from '../wording';
import { markOf } from './marks';
import type { AgentNode } from './nodes';
import { stateIcon } from './state-icon';

/** A row has room to say what a working agent does. */
function lookOf(agent: AgentView, asks: boolean, change: ChangeView | undefined): StateLook {
  if (asks && !agent.killed) return ASKING;
  if (change && (isInQueue(change) || (awaitsUser(change) && !agent.busy && !agent.hold))) return changeLook(change);
  const look = stateOf({ ...agent, hold: agent.busy ? undefined : agent.hold });
  const works = agent.busy && agent.health === 'running' && !agent.signingIn && !agent.killed;
  const doing = works ? (agent.activity ?? agent.status) : undefined;
  if (works && agent.quietSince === undefined) return { ...look, label: doing ?? look.label };
  return { ...look, label: [look.label, isAiling(agent) ? agent.symptom : doing].filter(Boolean).join(': ') };
}

export function agentRow(
  node: AgentNode,
  agent: AgentView,
  facts: { asks: boolean; hasQuestion?: boolean; hasChildren: boolean; inActiveTeam: boolean; change?: ChangeView },
): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const look = lookOf(agent, facts.asks && !facts.hasQuestion, facts.change);
  const rivals = facts.change?.conflicts.map((conflict) => conflict.agent) ?? [];
  const spend = spendText(agent.spend);
  const title = titleOf(agent);
  const mark =
    rivals.length > 0
      ? `conflicts with ${rivals.join(', ')}`
      : agent.title !== undefined && facts.inActiveTeam && 'active';
  const backend = backendText(agent);
  const description = [mark, backend, look.label, spend].filter(Boolean).join(' · ');
  // Only an agent in a worktree could be confined.
  const sandbox =
    agent.sandbox && (agent.sandbox.isConfined ? 'sandboxed' : agent.change !== undefined && 'not sandboxed');
  const state = oneLine(look.label, 80);
  const isTrouble = look.tone === 'warning' || look.tone === 'error';
  const traits = {
    [agent.parent === undefined ? 'ea' : isEa(agent) ? 'thread' : 'worker']: true,
    [agent.killed ? 'killed' : 'live']: true,
    busy: agent.busy,
    held: agent.hold !== undefined && !agent.busy,
    limited: agent.hold?.kind === 'limited' && !agent.busy,
    modes: agent.modes.length > 1,
    [facts.inActiveTeam ? 'current' : 'other']: true,
    isolated: agent.change !== undefined,
    titled: agent.title !== undefined,
  };
  const needsUser =
    facts.asks ||
    (traits.held && !traits.limited) ||
    isAiling(agent) ||
    (facts.change !== undefined && isChangeNeed(facts.change));
  return {
    // VS Code 1.114 leaves a row collapsed when it gains its first child, unless it counts as a new row.
    id: `${node.folder}#${agent.key}${facts.hasChildren ? '+' : ''}`,
    // The whole title would leave no room for the description.
    label: inert(agent.parent === undefined ? (agent.title ?? 'EA') : title),
    // A narrow side bar cuts off the end. What an agent does is long and can be spared, but trouble cannot.
    description: (isTrouble ? [mark, state, backend, sandbox, spend] : [mark, backend, sandbox, spend, state])
      .filter(Boolean)
      .join(' · '),
    tooltip: tooltip(agent, [title, description, facts.change && clashText(facts.change)].filter(Boolean).join('\n')),
    iconPath: stateIcon(look),
    collapsibleState: facts.hasChildren ? Expanded : None,
    contextValue: Object.keys(traits)
      .filter((trait) => traits[trait])
      .join(' '),
    resourceUri: needsUser ? markOf('need') : rivals.length > 0 ? markOf('conflict') : undefined,
    command:
      agent.inTerminal && !agent.killed
        ? { command: 'cadre.showTerminal', title: 'Show Terminal', arguments: [node] }
        : { command: 'cadre.openChat', title: 'Open Chat', arguments: [node] },
    accessibilityInformation: { label: `${title}, ${description}` },
  };
}

/** Plain text, since most of it is an agent's. */
function tooltip(agent: AgentView, summary: string): string {
  const { hold, status, task, model, spend, sandbox } = agent;
  const tokens =
    spend.inputTokens === undefined ? 'not reported' : `${spend.inputTokens} in, ${spend.outputTokens ?? 0} out`;
  return [
    summary,
    hold && headAndTail(hold.message, 600),
    ...healthNotes(agent),
    sandbox && sandboxText(sandbox),
    status && `Status: ${status}`,
    task && `Task: ${oneLine(task, 400)}`,
    model && `Model: ${model}`,
    `Tokens: ${tokens}`,
    spend.costUsd === undefined && 'Cost: not reported',
  ]
    .filter(Boolean)
    .join('\n');
}

function sandboxText(status: SandboxStatus): string {
  if (status.isConfined) return 'It runs in the sandbox.';
  return `It is not in the sandbox, so it asks before it runs a command. ${status.reason}${status.command ? ` Run: ${status.command}` : ''}`;
}
