import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import type { Views } from '../commands/command';
import { setContext } from '../context-keys';
import { isAtRest, isLanding, isSpare } from '../wording';
import { subjectInActiveTab } from './addresses';
import { changesView } from './changes-view';
import { registerComments } from './comments';
import { awaitsDecision, changesIn, hasFeedback } from './details';
import { registerChangeFiles } from './documents';
import { followReviews } from './follow';
import { registerMarks } from './marks';
import { keepOutOfSourceControl } from './source-control';
import { reportUnsaved } from './unsaved';

/** The Changes view, and what the diff editor needs to show a goal or a change. */
export function registerReview(views: Views): Disposable {
  const { folders, details, reading, log } = views;
  const owned = new Disposables();
  const onError = (error: unknown): void => log.error(messageOf(error));
  owned.add(changesView(folders, details, reading));
  owned.add(registerChangeFiles(views));
  owned.add(registerComments(folders, details, onError));
  owned.add(followReviews(views, onError));
  owned.add(registerMarks(folders, details, onError));
  owned.add(reportUnsaved(folders, onError));
  owned.add(keepOutOfSourceControl(folders, onError));

  function followTab(): void {
    const shown = subjectInActiveTab(folders);
    const folder = folders.get(shown?.folder ?? '');
    const changes = shown && folder ? changesIn(folder, shown) : [];
    // Landing a goal waits for the verification of the user's edits.
    const isOpen = changes.some((change) => awaitsDecision(change) || isLanding(change));
    setContext('cadre.reviewing', shown?.kind === 'change' && changes.some(awaitsDecision));
    setContext('cadre.reviewingGoal', shown?.kind === 'goal' && isOpen);
    setContext('cadre.reviewingSpare', changes.some(isSpare));
    setContext('cadre.canDiscard', changes.some(isAtRest));
    setContext('cadre.hasFeedback', changes.some(hasFeedback));
    setContext('cadre.hasEarlierLook', shown !== undefined && reading.earlierLook(shown) !== undefined);
  }
  owned.add(vscode.window.tabGroups.onDidChangeTabs(followTab));
  owned.add(vscode.window.tabGroups.onDidChangeTabGroups(followTab));
  owned.add(folders.onDidUpdate(followTab));
  owned.add(reading.onChange.on(followTab));
  return owned;
}
