import * as vscode from 'vscode';
import { needsText } from '../controller/needs';
import { Disposables, type Disposable } from '../system/disposable';
import type { Folders } from './folders';
import { allNeeds, isInterrupted, isReview, noticeOf, sortOf, type Need } from './needs';
import { statusOf } from './status';

/** The view's badge, the status bar item, and a notification for a need that is not on screen. */
export class Attention implements Disposable {
  private readonly disposables = new Disposables();
  private readonly item = this.disposables.add(
    vscode.window.createStatusBarItem('cadre.status', vscode.StatusBarAlignment.Left),
  );
  /** What the status bar item was last set to. */
  private shown = '';
  private known = new Set<string>();
  /** The sorts of need that have a notification which nobody has answered. */
  private readonly notified = new Set<ReturnType<typeof sortOf>>();

  constructor(
    private readonly folders: Folders,
    private readonly view: { badge?: vscode.ViewBadge },
    private readonly isOnScreen: (need: Need) => boolean,
  ) {
    this.item.name = 'Cadre';
    this.disposables.add(folders.onDidChange(() => this.update()));
    this.disposables.add(folders.onDidUpdate(() => this.update()));
    this.update();
  }

  dispose(): void {
    this.disposables.dispose();
  }

  private update(): void {
    const needs = allNeeds(this.folders);
    if ((this.view.badge?.value ?? 0) !== needs.length)
      this.view.badge = { value: needs.length, tooltip: needsText(needs) };

    const { text, tooltip, command, isUrgent } = statusOf(this.folders.all, needs);
    const backgroundColor = isUrgent ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    const shown = JSON.stringify([text, tooltip, command, isUrgent]);
    if (shown !== this.shown)
      Object.assign(this.item, { text: `$(organization) ${text}`, tooltip, command, backgroundColor });
    this.shown = shown;
    if (this.folders.all.length > 0) this.item.show();
    else this.item.hide();

    const unseen = needs.filter((need) => !need.isGoalNews && !this.known.has(need.id) && !this.isOnScreen(need));
    this.known = new Set(needs.map(({ id }) => id));
    for (const sort of this.notified)
      if (!needs.some((need) => !need.isGoalNews && sortOf(need) === sort)) this.notified.delete(sort);
    void this.notify(
      unseen.filter((need) => !this.notified.has(sortOf(need))),
      needs,
    );
  }

  /**
   * Shows one notification of each sort until it is answered or its needs are met, since an extension cannot take a
   * notification back. So a review that is left for later does not silence a request that holds an agent up.
   */
  private async notify(needs: Need[], all: Need[]): Promise<void> {
    const first = needs.find(isInterrupted) ?? needs[0];
    if (!first) return;
    for (const need of needs) this.notified.add(sortOf(need));
    const { message, action } = noticeOf(first, all);
    const isCalm = action === 'Resume' || isReview(first);
    const choice = await vscode.window[isCalm ? 'showInformationMessage' : 'showWarningMessage'](message, action);
    for (const need of needs) this.notified.delete(sortOf(need));
    if (choice === 'Resume') await vscode.commands.executeCommand('cadre.resumeAll');
    else if (choice) await vscode.commands.executeCommand('cadre.showNeeds', first.id);
  }
}
