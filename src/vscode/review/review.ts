import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import type { Views } from '../commands/command';
import { setContext } from '../context-keys';
import { isAtRest } from '../wording';
import { changeInActiveTab } from './addresses';
import { changesView } from './changes-view';
import { registerComments } from './comments';
import { changeIn, hasFeedback } from './details';
import { registerChangeFiles } from './documents';
import { registerMarks } from './marks';
import { keepOutOfSourceControl } from './source-control';
import { reportUnsaved } from './unsaved';

/** The Changes view, and what the diff editor needs to show a change. */
export function registerReview({ folders, details, log }: Views): Disposable {
  const owned = new Disposables();
  owned.add(changesView(folders, details));
  owned.add(registerChangeFiles(folders, details));
  owned.add(registerComments(folders));
  const onError = (error: unknown): void => log.error(messageOf(error));
  owned.add(registerMarks(folders, details, onError));
  owned.add(reportUnsaved(folders, onError));
  owned.add(keepOutOfSourceControl(folders, onError));

  function followTab(): void {
    const shown = changeInActiveTab(folders);
    const folder = folders.get(shown?.folder ?? '');
    const change = shown && folder && changeIn(folder, shown.change);
    setContext('cadre.reviewing', change !== undefined && isAtRest(change));
    setContext('cadre.hasFeedback', change !== undefined && hasFeedback(change));
  }
  owned.add(vscode.window.tabGroups.onDidChangeTabs(followTab));
  owned.add(vscode.window.tabGroups.onDidChangeTabGroups(followTab));
  owned.add(folders.onDidUpdate(followTab));
  return owned;
}
