import * as vscode from 'vscode';
import type { GoalSummary } from '../../agents/overview';
import type { Disposable } from '../../system/disposable';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import type { Need } from '../needs';
import { overviewView, type Row } from '../overview/overview-view';
import { stateIcon } from '../tree/state-icon';
import { CHECKS, goalLook, inert, REVIEWS, type StateLook } from '../wording';

/** The order in which open goals are listed. Finished goals follow them. */
const OPEN = ['needs-you', 'ready', 'working', 'in-review'];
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

/** An open pull request, and then its checks and reviews. */
function pullRows(node: { folder: string; id: string }, { pull, pullRequest }: GoalSummary): Row[] {
  if (pull?.state !== 'open') return [];
  const row = (label: string, look: StateLook): Row => ({
    folder: node.folder,
    item: {
      label: inert(label),
      description: look.label,
      tooltip: `${label}: ${look.label}`,
      iconPath: stateIcon(look),
      command: pullRequest
        ? { command: 'cadre.openPullRequest', title: 'Open Pull Request', arguments: [node] }
        : undefined,
      accessibilityInformation: { label: `${label}, ${look.label}` },
    },
  });
  return [
    row(pull.number === undefined ? 'Pushed' : `Pull request ${pull.number}`, {
      label: pull.summary,
      icon: 'link-external',
    }),
    ...pull.checks.map(({ name, state }) => row(name, CHECKS[state])),
    ...pull.reviews.map(({ author, verdict }) => row(author, REVIEWS[verdict])),
  ];
}

function goalRow(owner: Folder, goal: GoalSummary, needs: Need[]): Row {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const { id, title, status, branch, spent, problem } = goal;
  const node = { kind: 'goal', folder: owner.uri.toString(), id };
  const look = goalLook(goal);
  const description = [look.label, spent].filter(Boolean).join(' · ');
  const children = [...needs.map(needRow), ...pullRows(node, goal)];
  const traits = [
    'goal',
    status,
    branch !== undefined && 'branch',
    goal.pull ? 'pushed' : branch !== undefined && 'landable',
  ];
  const item = {
    // The `+` is for the reason given in `agentRow`.
    id: `${node.folder} goal ${id}${children.length > 0 ? '+' : ''}`,
    label: inert(title),
    description,
    tooltip: [title, description, branch && `On ${branch}`, problem].filter(Boolean).join('\n'),
    iconPath: stateIcon(look),
    collapsibleState: children.length > 0 ? Expanded : None,
    contextValue: traits.filter(Boolean).join(' '),
    command: { command: 'cadre.openGoal', title: 'Open Goal', arguments: [node] },
    accessibilityInformation: { label: `Goal: ${title}, ${description}` },
  };
  return { ...node, item, children: () => children };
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
