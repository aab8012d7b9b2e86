import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import type { Views } from '../commands/targets';
import { isAtRest } from '../wording';
import { changeInActiveTab } from './addresses';
import { changesView } from './changes-view';
import { registerComments } from './comments';
import { changeIn, Details } from './details';
import { registerChangeFiles } from './documents';
import { registerMarks } from './marks';
import { reportUnsaved } from './unsaved';

/** The Changes view, and what the diff editor needs to show a change. */
export function registerReview({ folders, log }: Views): Disposable {
  const owned = new Disposables();
  const details = new Details();
  owned.add(changesView(folders, details));
  owned.add(registerChangeFiles(folders, details));
  owned.add(registerComments(folders));
  const onError = (error: unknown): void => log.error(messageOf(error));
  owned.add(registerMarks(folders, details, onError));
  owned.add(reportUnsaved(folders, onError));

  let isReviewing = false;
  function followTab(): void {
    const shown = changeInActiveTab(folders);
    const folder = folders.get(shown?.folder ?? '');
    const change = shown && folder && changeIn(folder, shown.change);
    if (isReviewing === (change !== undefined && isAtRest(change))) return;
    isReviewing = !isReviewing;
    void vscode.commands.executeCommand('setContext', 'cadre.reviewing', isReviewing);
  }
  owned.add(vscode.window.tabGroups.onDidChangeTabs(followTab));
  owned.add(vscode.window.tabGroups.onDidChangeTabGroups(followTab));
  owned.add(folders.onDidUpdate(followTab));
  return owned;
}
