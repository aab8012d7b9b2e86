import * as vscode from 'vscode';
import type { ProjectView, WorkRecord } from '../../agents/overview';
import type { Disposable } from '../../system/disposable';
import { oneLine } from '../../system/excerpt';
import { isRecord } from '../../system/json';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { stateIcon } from '../tree/state-icon';
import { inert, moment, projectProgress, type StateLook } from '../wording';
import { overviewView, type Row } from './overview-view';

/** The project whose row a command's argument is. */
export function projectIn(argument: unknown): number | undefined {
  return isRecord(argument) && typeof argument.project === 'number' ? argument.project : undefined;
}

const LOOKS: Record<WorkRecord['status'], StateLook> = {
  open: { label: 'Open', icon: 'circle-large' },
  done: { label: 'Done', icon: 'pass', tone: 'success' },
  killed: { label: 'Killed', icon: 'circle-slash' },
};

/** The active EA's. */
export function openProjects({ overview }: Folder): ProjectView[] {
  return overview?.projects.filter(({ ea }) => ea === overview.activeEa) ?? [];
}

function taskRow(owner: Folder, { key, agent, task, status, startedAt, endedAt, report }: WorkRecord): Row {
  const folder = owner.uri.toString();
  const notes = [
    `${agent}: ${LOOKS[status].label}`,
    `Task: ${oneLine(task, 400)}`,
    `Started: ${moment(startedAt)}`,
    endedAt !== undefined && `Ended: ${moment(endedAt)}`,
    report && `Report: ${oneLine(report, 400)}`,
  ];
  const openChat = { command: 'cadre.openChat', title: 'Open Chat', arguments: [{ folder, agent: key }] };
  const item = {
    id: `${folder} task ${key}`,
    label: agent,
    description: oneLine(task, 80),
    tooltip: notes.filter(Boolean).join('\n'),
    iconPath: stateIcon(LOOKS[status]),
    // A record outlasts its worker, and the worker's chat.
    command: owner.agents.has(key) ? openChat : undefined,
  };
  return { folder, item };
}

function projectRow(owner: Folder, project: ProjectView): Row & { project: number } {
  const { Collapsed, None } = vscode.TreeItemCollapsibleState;
  const folder = owner.uri.toString();
  const item = {
    id: `${folder} project ${project.ea} ${project.id}`,
    label: inert(project.name),
    description: projectProgress(project),
    iconPath: new vscode.ThemeIcon('project'),
    collapsibleState: project.tasks.total > 0 ? Collapsed : None,
    contextValue: 'project',
  };
  const children = async () => {
    const { tasks } = await owner.client.call('list_tasks', { project_id: project.id });
    return tasks.map((task) => taskRow(owner, task));
  };
  return { folder, project: project.id, item, children };
}

export function projectsView(folders: Folders): Disposable {
  return overviewView('cadre.projects', folders, {
    rowsOf: (folder) => openProjects(folder).map((project) => projectRow(folder, project)),
    stateOf: (folder) => [
      openProjects(folder),
      folder.team.filter(({ project }) => project !== undefined).map(({ key, killed, busy }) => [key, killed, busy]),
    ],
  });
}
