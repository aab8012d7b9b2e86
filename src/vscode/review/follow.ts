import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Views } from '../commands/command';
import { count, inert } from '../wording';
import { subjectInActiveTab } from './addresses';
import { changesIn, isWithAuthor } from './details';
import { missingFiles, noteLook, openReview } from './tabs';

const SETTLE_MS = 300;

/** Keeps the review in the active tab up to date, also with edits that are made in a worktree between turns. */
export function followReviews(views: Views, onError: (error: unknown) => void): Disposable {
  const { folders, details } = views;
  const owned = new Disposables();
  const watchers = new Map<string, vscode.FileSystemWatcher>();
  let timer: NodeJS.Timeout | undefined;
  let active: vscode.Tab | undefined;
  let offered = '';

  function watch(worktrees: string[]): void {
    for (const [root, watcher] of watchers) if (!worktrees.includes(root) && watchers.delete(root)) watcher.dispose();
    for (const root of worktrees.filter((each) => !watchers.has(each))) {
      const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(vscode.Uri.file(root), '**'));
      for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) on(recheckSoon);
      watchers.set(root, watcher);
    }
  }

  function recheckSoon(): void {
    timer ??= setTimeout(() => {
      timer = undefined;
      follow({ mayBeStale: true }).catch(onError);
    }, SETTLE_MS);
  }

  async function follow({ mayBeStale = false } = {}): Promise<void> {
    const { activeTab: tab } = vscode.window.tabGroups.activeTabGroup;
    const subject = subjectInActiveTab(folders);
    const folder = folders.get(subject?.folder ?? '');
    const isEntered = subject !== undefined && tab !== active;
    active = subject && tab;
    const changes = subject && folder ? changesIn(folder, subject) : [];
    // The controller itself looks at work that is under way.
    watch(changes.flatMap((change) => (isWithAuthor(change) ? [] : (change.worktree ?? []))));
    if (!subject || !folder) return;
    const look = await (isEntered || mayBeStale ? details.recheck(folder, subject) : details.of(folder, subject).look);
    if (!subject.isWhole || !tab?.isActive || active !== tab) return;
    const missing = missingFiles(subject, look).map(({ path }) => path);
    if (missing.length === 0) {
      noteLook(views, folder, subject, look);
      return;
    }
    // Opening it again takes the keyboard, which may be in the chat or a terminal unless the user has just come here.
    if (!isEntered || tab.isDirty) {
      if (changes.some(isWithAuthor) || offered === [subject.id, ...missing].join()) return;
      offered = [subject.id, ...missing].join();
      const text = `This review has ${count(missing.length, 'new file')}: ${missing.slice(0, 5).join(', ')}`;
      if (!(await vscode.window.showInformationMessage(inert(text), 'Show'))) return;
    }
    await openReview(views, folder, subject);
  }

  const update = (): void => void follow().catch(onError);
  const { tabGroups } = vscode.window;
  for (const on of [tabGroups.onDidChangeTabs, tabGroups.onDidChangeTabGroups, folders.onDidUpdate])
    owned.add(on(update));
  owned.add(details.onChange.on(update));
  owned.add(vscode.window.onDidChangeWindowState(({ focused }) => focused && recheckSoon()));
  owned.add({
    dispose() {
      clearTimeout(timer);
      watch([]);
    },
  });
  return owned;
}
