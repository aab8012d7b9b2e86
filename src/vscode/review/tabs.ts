import * as vscode from 'vscode';
import type { ShownFile } from '../../changes/review/shown';
import type { Views } from '../commands/command';
import { tick } from '../first-run/walkthrough';
import type { Folder } from '../folder';
import { reviewTitle, subjectIn, uriOf, type Subject } from './addresses';
import { changeIn, changesIn, isWithAuthor, type Look } from './details';

/** The entries of each open review, and whether it has fallen behind. A multi-file diff cannot gain one once it is open. */
const listed = new Map<string, { entries: Set<string>; lacksFiles: boolean }>();

function entryOf({ path, from, old, new: now }: ShownFile): string {
  return JSON.stringify([path, from, old === undefined, now === undefined]);
}

/** The files that the open review does not have. All of them if it was opened before a reload. */
export function missingFiles({ id }: Subject, { files }: Look): ShownFile[] {
  const own = listed.get(id);
  const missing = files.filter((file) => !own?.entries.has(entryOf(file)));
  if (own) own.lacksFiles = missing.length > 0;
  return missing;
}

export function lacksFiles(id: string): boolean {
  return listed.get(id)?.lacksFiles ?? false;
}

/**
 * Records that the user has seen this. Work that is under way does not count, so that a whole fix shows as new
 * afterwards.
 */
export function noteLook({ reading }: Views, folder: Folder, subject: Subject, look: Look): void {
  if (!changesIn(folder, subject).some(isWithAuthor)) reading.noteLook(subject, look);
}

/** A `fixed` side stays at the version that `file` names. The others follow the work. */
function resourceOf(subject: Subject, file: ShownFile, isFixed: (side: 'old' | 'new') => boolean) {
  const [before, after] = (['old', 'new'] as const).map((side) => {
    const path = side === 'old' ? (file.from ?? file.path) : file.path;
    return file[side] === undefined
      ? undefined
      : uriOf({ ...subject, side, path, blob: isFixed(side) ? file[side] : undefined });
  });
  return [after ?? before, before, after];
}

/** Takes the place of the tabs that have shown the same. */
async function show(title: string, resources: unknown[], isSame: (tab: vscode.Tab) => boolean): Promise<void> {
  const { tabGroups } = vscode.window;
  const allTabs = (): vscode.Tab[] => tabGroups.all.flatMap(({ tabs }) => tabs);
  const earlier = allTabs().filter((tab) => isSame(tab) && !tab.isDirty);
  await vscode.commands.executeCommand('vscode.changes', title, resources);
  const replaced = allTabs().filter((tab) => earlier.includes(tab) && tab !== tabGroups.activeTabGroup.activeTab);
  if (replaced.length > 0) await tabGroups.close(replaced, true);
}

/** Opens all of a goal or a change as one multi-file diff. Says whether there was anything to show. */
export async function openReview(views: Views, folder: Folder, subject: Subject): Promise<boolean> {
  const look = await views.details.recheck(folder, subject);
  if (look.files.length === 0 && look.apart.length === 0) return false;
  const resources = look.files.map((file) => resourceOf(subject, file, () => false));
  // A goal's summary, a change's review, or the failure of its old tests, stands above the files.
  const change = changeIn(folder, subject.id);
  const page = uriOf({
    ...subject,
    side: 'evidence',
    path: change && !change.review ? 'Changed tests.md' : 'Summary.md',
  });
  if (subject.kind === 'goal' || change?.review || (change?.changedTests && change.reason !== undefined))
    resources.unshift([page, undefined, page]);
  listed.set(subject.id, { entries: new Set(look.files.map(entryOf)), lacksFiles: false });
  tick('review');
  await show(reviewTitle(subject), resources, (tab) => {
    const shown = subjectIn(views.folders, tab);
    return shown?.id === subject.id && shown.isWhole;
  });
  noteLook(views, folder, subject, look);
  return true;
}

/** Opens only what has changed since the user last looked. Says whether anything has. */
export async function openNews(views: Views, folder: Folder, subject: Subject): Promise<boolean> {
  const { reading, details } = views;
  const look = await details.recheck(folder, subject);
  const earlier = reading.isNews(subject, look) ? reading.lastLook(subject) : reading.earlierLook(subject);
  const { base, tree } = look;
  if (!earlier || tree === undefined) return false;
  const since = { base: earlier.base, tree: earlier.tree };
  const { files } = await folder.client.call('compare_files', { base, tree, since });
  noteLook(views, folder, subject, look);
  if (files.length === 0) return false;
  // A file that is as it was before the goal has no live document.
  const resources = files.map((file) =>
    resourceOf(subject, file, (side) => side === 'old' || !look.files.some(({ path }) => path === file.path)),
  );
  const title = reviewTitle(subject, 'since you last looked');
  await show(title, resources, ({ label }) => label.startsWith(title));
  return true;
}

/** Opens what differs between two attempts at one task, as a review of the `other`. Says whether anything does. */
export async function openComparison(folder: Folder, chosen: string, other: string): Promise<boolean> {
  const { client, uri } = folder;
  const [left, right] = await Promise.all([
    client.call('get_change', { change: chosen }),
    client.call('get_change', { change: other }),
  ]);
  const since = { base: left.base, tree: left.tree };
  const { files } = await client.call('compare_files', { base: right.base, tree: right.tree, since });
  if (files.length === 0) return false;
  const subject: Subject = { folder: uri.toString(), kind: 'change', id: other };
  const title = reviewTitle(subject, `against ${chosen}`);
  const resources = files.map((file) => resourceOf(subject, file, () => true));
  await show(title, resources, ({ label }) => label.startsWith(title));
  return true;
}

export async function openCommit(folder: Folder, subject: Subject, commit: string, part: string): Promise<void> {
  const { files } = await folder.client.call('compare_files', { tree: commit });
  const title = reviewTitle(subject, part);
  await show(
    title,
    files.map((file) => resourceOf(subject, file, () => true)),
    ({ label }) => label.startsWith(title),
  );
}
