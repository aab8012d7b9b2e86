import * as vscode from 'vscode';
import type { GoalSummary } from '../../agents/overview';
import type { Disposable } from '../../system/disposable';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import type { Need } from '../needs';
import { overviewView, type Row } from '../overview/overview-view';
import { stateIcon } from '../tree/state-icon';
import { goalLook, inert } from '../wording';

/** The order of the goals that are not over. The rest follow. */
const OPEN = ['needs-you', 'ready', 'working'];
/** The others are in the history. */
const PAST_SHOWN = 3;

function needRow({ id, folder, subject, summary, detail }: Need): Row {
  const item = {
    id,
    label: subject,
    description: summary,
    tooltip: [`${subject}: ${summary}`, detail && oneLine(detail, 400)].filter(Boolean).join('\n'),
    iconPath: stateIcon({ label: summary, icon: 'bell-dot', tone: 'warning' }),
    command: { command: 'cadre.showNeeds', title: 'Show', arguments: [id] },
    accessibilityInformation: { label: `Needs you: ${subject}, ${summary}` },
  };
  return { folder: folder.uri.toString(), item };
}

function goalRow(owner: Folder, goal: GoalSummary, needs: Need[]): Row {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const { id, title, status, branch, spent, problem } = goal;
  const node = { kind: 'goal', folder: owner.uri.toString(), id };
  const look = goalLook(goal);
  const description = [look.label, spent].filter(Boolean).join(' · ');
  const item = {
    // The `+` is for the reason given in `agentRow`.
    id: `${node.folder} goal ${id}${needs.length > 0 ? '+' : ''}`,
    label: inert(title),
    description,
    tooltip: [title, description, branch && `On ${branch}`, problem].filter(Boolean).join('\n'),
    iconPath: stateIcon(look),
    collapsibleState: needs.length > 0 ? Expanded : None,
    contextValue: ['goal', status, branch !== undefined && 'branch'].filter(Boolean).join(' '),
    command: { command: 'cadre.openGoal', title: 'Open Goal', arguments: [node] },
    accessibilityInformation: { label: `Goal: ${title}, ${description}` },
  };
  return { ...node, item, children: () => needs.map(needRow) };
}

function rowsOf(folder: Folder): Row[] {
  const needs = folder.needs.filter(({ kind }) => kind !== 'goal');
  const goals = folder.overview?.goals.toReversed() ?? [];
  const rank = ({ id, status }: GoalSummary): number =>
    needs.some(({ goal }) => goal === id) ? 0 : OPEN.indexOf(status);
  const open = goals.filter((goal) => rank(goal) >= 0).sort((a, b) => rank(a) - rank(b));
  const past = goals.filter((goal) => rank(goal) < 0 && goal.ea === folder.overview?.activeEa).slice(0, PAST_SHOWN);
  return [
    ...needs.filter((need) => !open.some(({ id }) => id === need.goal)).map(needRow),
    ...[...open, ...past].map((goal) =>
      goalRow(
        folder,
        goal,
        needs.filter((need) => need.goal === goal.id),
      ),
    ),
  ];
}

/** The goals, with what needs the user under each and above them all. */
export function goalsView(folders: Folders): Disposable {
  return overviewView('cadre.goals', folders, {
    rowsOf,
    stateOf: (folder) => [folder.overview?.goals, folder.needs.map(({ id, goal, summary }) => [id, goal, summary])],
  });
}
