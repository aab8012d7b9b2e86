import path from 'node:path';
import * as vscode from 'vscode';
import { latestLines, placeText } from '../../changes/queue/wording';
import { isInQueue } from '../../changes/state';
import type { ChangeView } from '../../changes/view';
import type { Disposable } from '../../system/disposable';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { overviewView, type Row } from '../overview/overview-view';
import { stateIcon } from '../tree/state-icon';
import { changeLook, clashText, count, inert, isAtRest, type StateLook } from '../wording';
import { uriOf } from './addresses';
import { awaitsDecision, isPast, linesOf, type Details, type FileDetail, type HunkDetail } from './details';
import type { Reading } from './reading';

/** What a row's commands act on. */
interface ChangeRow extends Row {
  goal?: string;
  change?: string;
  path?: string;
  hunks?: string[];
}

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
/** A longer change starts with its files folded. */
const HUNKS_UNFOLDED = 12;

export function changesView(folders: Folders, details: Details, reading: Reading): Disposable {
  return overviewView('cadre.changes', folders, {
    stateOf({ overview }) {
      const { running, waiting, command } = overview?.queue ?? {};
      return [overview?.changes, overview?.brokenBase, details.edits, reading.marks, running, waiting, command?.line];
    },
    newsOf: ({ overview }) => overview?.queue && latestLines(overview.queue, 1).map((line) => oneLine(line, 200))[0],
    events: [details.onChange, reading.onChange],
    rowsOf(folder) {
      const { changes = [], brokenBase } = folder.overview ?? {};
      const ordered = [
        ...changes.filter((change) => !isPast(change)),
        ...changes.filter(isPast).sort((a, b) => b.at - a.at),
      ];
      const warning = brokenBase && `${brokenBase.branch} fails verify by itself, at ${brokenBase.commit.slice(0, 8)}`;
      return [
        ...testRows(folder),
        ...(warning ? [noteRow(folder, warning, { icon: 'error', tone: 'error' }, '')] : []),
        ...underGoals(folder, ordered, (change) => changeRow(folder, change, details, reading)),
      ];
    },
  });
}

/** What runs in the merge queue, if anything does. */
function testRows({ uri, overview }: Folder): Row[] {
  const line = overview?.queue?.command?.line;
  if (line === undefined) return [];
  const row = { folder: uri.toString() };
  const item = {
    id: `${row.folder}#test`,
    label: inert(`Running ${oneLine(line, 200)}`),
    tooltip: 'Click to follow its output',
    accessibilityInformation: { label: `Running ${oneLine(line, 200)}` },
    iconPath: stateIcon({ label: '', icon: 'beaker', tone: 'info' }),
    contextValue: 'test',
    command: { command: 'cadre.showTestOutput', title: 'Show Output', arguments: [row] },
  };
  return [{ ...row, item }];
}

/** The changes of a goal that has several stand under a row of that goal. */
function underGoals(folder: Folder, changes: ChangeView[], rowOf: (change: ChangeView) => ChangeRow): ChangeRow[] {
  return changes.flatMap((change): ChangeRow | [] => {
    const goal = folder.overview?.goals.find(({ id }) => id === change.goal);
    const own = changes.filter((each) => each.goal === goal?.id);
    if (!goal || own.length === 1) return rowOf(change);
    if (own[0] !== change) return [];
    const row = { folder: folder.uri.toString(), goal: goal.id };
    const description = count(own.length, 'change');
    const item = {
      id: `${row.folder}#${goal.id}`,
      label: inert(goal.title),
      description,
      tooltip: goal.title,
      iconPath: new vscode.ThemeIcon('target'),
      collapsibleState: Expanded,
      contextValue: ['goal', own.some(isAtRest) && 'open', own.some(awaitsDecision) && 'landable']
        .filter(Boolean)
        .join(' '),
      command: { command: 'cadre.reviewGoal', title: 'Review', arguments: [row] },
      accessibilityInformation: { label: `Goal ${goal.title}, ${description}` },
    };
    return { ...row, item, children: () => own.map(rowOf) };
  });
}

function changeRow(folder: Folder, change: ChangeView, details: Details, reading: Reading): ChangeRow {
  const { id, agent, task, title, branch, target, comments, status } = change;
  const look = changeLook(change);
  const { queue } = folder.overview ?? {};
  const place = queue && isInQueue(change) ? placeText(queue, id) : undefined;
  const description = [
    place?.replace(/^./, (letter) => letter.toUpperCase()) ?? look.label,
    comments.length > 0 && count(comments.length, 'comment'),
    change.files > 0 && count(change.files, 'file'),
  ];
  const isUnfolded = isAtRest(change) || change.conflicts.length > 0;
  const row = { folder: folder.uri.toString(), change: id };
  const traits = [
    'change',
    status,
    awaitsDecision(change) && 'resting',
    change.worktree !== undefined && 'worktree',
    change.isOnGoalBranch && 'stacked',
  ];
  const label = task === undefined ? agent : `${task} (${agent})`;
  return {
    ...row,
    item: {
      // A row keeps its folding for as long as it keeps its id.
      id: `${row.folder}#${id}${isUnfolded ? '+' : ''}`,
      label: inert(label),
      description: description.filter(Boolean).join(' · '),
      tooltip: [title, look.label, `From ${branch} to ${target}`, change.worktree].filter(Boolean).join('\n'),
      iconPath: stateIcon(look),
      collapsibleState: isUnfolded ? Expanded : Collapsed,
      contextValue: traits.filter(Boolean).join(' '),
      command: { command: 'cadre.reviewChange', title: 'Review', arguments: [row] },
      accessibilityInformation: { label: `Change of ${label}, ${description.filter(Boolean).join(', ')}` },
    },
    async children() {
      const { files } = await details.of(folder, { kind: 'change', id }).look;
      const isShort = files.flatMap(({ hunks }) => hunks).length <= HUNKS_UNFOLDED;
      return [...notesOf(folder, change), ...files.map((file) => fileRow(row.folder, change, file, isShort, reading))];
    },
  };
}

function notesOf(folder: Folder, change: ChangeView): Row[] {
  const { id, reason, flags, after, kept } = change;
  const warning = { icon: 'warning', tone: 'warning' } as const;
  const others = flags.filter((flag) => !reason?.includes(flag));
  return [
    ...(reason === undefined
      ? []
      : [noteRow(folder, reason, others.length < flags.length ? warning : { icon: 'info' }, id)]),
    ...(change.conflicts.length > 0 ? [noteRow(folder, clashText(change), warning)] : []),
    ...others.map((flag) => noteRow(folder, flag, warning)),
    ...(kept === undefined ? [] : [noteRow(folder, kept, { icon: 'archive' })]),
    ...(after.length > 0 ? [noteRow(folder, `It builds on ${after.join(', ')}.`, { icon: 'git-branch' })] : []),
  ];
}

/** `evidenceOf`: a click opens the whole text. */
function noteRow({ uri }: Folder, text: string, look: Omit<StateLook, 'label'>, evidenceOf?: string): Row {
  const folder = uri.toString();
  const evidence =
    evidenceOf !== undefined &&
    uriOf({ folder, kind: 'change', id: evidenceOf, side: 'evidence', path: 'Evidence.md' });
  return {
    folder,
    item: {
      label: inert(oneLine(text, 200)),
      tooltip: text.slice(0, 2000),
      iconPath: stateIcon({ ...look, label: '' }),
      command: evidence ? { command: 'vscode.open', title: 'Show Evidence', arguments: [evidence] } : undefined,
    },
  };
}

function traitsOf(change: ChangeView, hunks: HunkDetail[]): string {
  if (!isAtRest(change)) return 'hunks';
  return `hunks ${hunks.every(({ accepted }) => accepted) ? 'accepted' : 'undecided'}`;
}

function fileRow(folder: string, change: ChangeView, file: FileDetail, isShort: boolean, reading: Reading): ChangeRow {
  const row = { folder, change: change.id, path: file.path };
  const isViewed = reading.isViewed(change.id, file);
  const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
  const accepted = file.hunks.filter((hunk) => hunk.accepted).length;
  const isWhole = file.old === undefined || file.new === undefined || file.hunks.length === 1;
  const description = [
    path.posix.dirname(file.path).replace(/^\.$/, ''),
    file.old === undefined ? 'new' : file.new === undefined && 'deleted',
    file.from !== undefined && `renamed from ${file.from}`,
    accepted > 0 && (accepted === file.hunks.length ? 'accepted' : `${accepted} of ${file.hunks.length} accepted`),
  ];
  return {
    ...row,
    hunks: file.hunks.map(({ id }) => id),
    onChecked: (isChecked) => reading.setViewed(change.id, file, isChecked),
    item: {
      id: `${folder}#${change.id}/${file.path}`,
      label: inert(path.posix.basename(file.path)),
      description: description.filter(Boolean).join(' · '),
      tooltip: file.path,
      accessibilityInformation: { label: [file.path, ...description.slice(1)].filter(Boolean).join(', ') },
      // Only for the icon. The document's own address would add a padlock.
      resourceUri: vscode.Uri.from({ scheme: 'cadre-icon', path: `/${file.path}` }),
      iconPath: vscode.ThemeIcon.File,
      checkboxState: isPast(change)
        ? undefined
        : { state: isViewed ? Checked : Unchecked, tooltip: 'Viewed', accessibilityInformation: { label: 'Viewed' } },
      collapsibleState: isWhole ? undefined : isShort ? Expanded : Collapsed,
      contextValue: traitsOf(change, file.hunks),
      command: { command: 'cadre.openChangedFile', title: 'Open Changes', arguments: [row] },
    },
    children: () => file.hunks.map((hunk) => hunkRow(row, change, hunk)),
  };
}

function hunkRow(file: Omit<ChangeRow, 'item'>, change: ChangeView, hunk: HunkDetail): ChangeRow {
  const { first } = linesOf(hunk, 'new');
  const counts = [hunk.new.count > 0 && `+${hunk.new.count}`, hunk.old.count > 0 && `−${hunk.old.count}`];
  return {
    ...file,
    hunks: [hunk.id],
    item: {
      id: `${file.folder}#${change.id}#${hunk.id}`,
      label: `Line ${first + 1}`,
      description: [...counts, inert(hunk.preview)].filter(Boolean).join(' '),
      iconPath: stateIcon(hunk.accepted ? { label: '', icon: 'pass', tone: 'success' } : { label: '', icon: 'diff' }),
      contextValue: traitsOf(change, [hunk]),
      command: { command: 'cadre.openChangedFile', title: 'Open Changes', arguments: [{ ...file, line: first }] },
      accessibilityInformation: { label: `Hunk at line ${first + 1}${hunk.accepted ? ', accepted' : ''}` },
    },
  };
}
