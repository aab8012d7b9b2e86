import * as vscode from 'vscode';
import type { AgentView } from '../org/view';
import { Disposables, type Disposable } from '../system/disposable';
import { oneLine } from '../system/excerpt';
import type { RunSummary } from '../team/view';
import type { Folder } from './folder';
import type { Folders } from './folders';
import { shownRuns } from './tree/children';
import {
  awaitsUser,
  count,
  fullTitleOf,
  holdLook,
  inert,
  isAiling,
  NEEDS_PERMISSION,
  spendText,
  stateOf,
} from './wording';

export interface AgentNeed {
  /** The same for as long as it is the same need. */
  id: string;
  folder: Folder;
  agent: AgentView;
  /** Cadre's words, never an agent's. */
  summary: string;
  /** `hold` also stands for an agent that is stuck or in error. */
  kind: 'request' | 'hold';
}

/** A plan to approve, or a run to resume. */
export interface RunNeed extends Pick<AgentNeed, 'id' | 'folder' | 'summary'> {
  run: RunSummary;
  kind: 'plan';
}

export interface ChangeNeed extends Pick<AgentNeed, 'id' | 'folder' | 'summary'> {
  /** Its author, or the branch that fails by itself. */
  subject: string;
  /** Only if it waits for review. */
  review?: string;
  kind: 'change';
}

export type Need = AgentNeed | RunNeed | ChangeNeed;

function changeNeedsIn(folder: Folder): ChangeNeed[] {
  const { changes = [], brokenBase } = folder.standing ?? {};
  const needs = changes.filter(awaitsUser).map((change): ChangeNeed => {
    const { id, status, agent, reason = '' } = change;
    const summary =
      status === 'blocked'
        ? `Its change cannot land yet. ${oneLine(reason, 200).replace(/\.$/, '')}`
        : `Its change ${status === 'pending' ? 'needs review' : 'did not land'}`;
    return {
      id: `change ${id} ${status}`,
      folder,
      summary: inert(summary),
      subject: agent,
      review: status === 'pending' ? id : undefined,
      kind: 'change',
    };
  });
  // It matters for as long as there is work that it would keep from landing.
  if (!brokenBase || changes.every(({ status }) => status === 'landed' || status === 'undone')) return needs;
  const summary = 'It fails verify by itself, so only work that mends it can land';
  return [{ id: `base ${brokenBase.commit}`, folder, summary, subject: brokenBase.branch, kind: 'change' }, ...needs];
}

/** All that waits for a person. */
export function allNeeds(folders: Folders): Need[] {
  const runs = folders.all.flatMap((folder) =>
    shownRuns(folder)
      .filter(({ phase }) => phase === 'approval' || phase === 'interrupted')
      .map((run): RunNeed => {
        const summary = run.phase === 'approval' ? 'Its plan needs approval' : 'Interrupted';
        return { id: `${run.phase} ${run.id}`, folder, run, summary, kind: 'plan' };
      }),
  );
  return [...needsOf(folders), ...runs, ...folders.all.flatMap(changeNeedsIn)];
}

/** Who has the need. */
export function subjectOf(need: Need): string {
  if (need.kind === 'change') return inert(need.subject);
  return inert(need.kind === 'plan' ? need.run.name : fullTitleOf(need.folder.agents, need.agent));
}

/** What agents wait for: permission requests first, oldest first. */
export function needsOf(folders: Folders): AgentNeed[] {
  return folders.all.flatMap(needsIn).sort((a, b) => Number(a.kind === 'hold') - Number(b.kind === 'hold'));
}

export function needsIn(folder: Folder): AgentNeed[] {
  const requests = [...folder.requests.values()].flatMap(({ id, agent: key }): AgentNeed[] => {
    const agent = folder.agents.get(key);
    return agent ? [{ id, folder, agent, summary: NEEDS_PERMISSION, kind: 'request' }] : [];
  });
  const holds = [...folder.agents.values()].flatMap((agent): AgentNeed[] => {
    const hold = agent.busy ? undefined : agent.hold;
    // One that is limited goes on by itself.
    if (hold ? hold.kind === 'limited' : !isAiling(agent)) return [];
    const id = `${folder.uri.toString()}#${agent.key} ${hold?.kind ?? agent.health}`;
    const { label } = hold ? holdLook(hold) : stateOf({ ...agent, hold });
    return [{ id, folder, agent, summary: label, kind: 'hold' }];
  });
  return [...requests, ...holds];
}

/** A chat shows its agent's hold, and the requests of that agent and of all under it. */
export function isInChatOf(shown: { folder: Folder; agent: number } | undefined, need: Need): boolean {
  if (!('agent' in need) || shown?.folder !== need.folder) return false;
  const { folder, agent, kind } = need;
  for (let link: AgentView | undefined = agent; link; link = folder.agents.get(link.parent ?? -1)) {
    if (link.key === shown.agent) return link === agent || kind === 'request';
  }
  return false;
}

/** The view's badge, the status bar item, and a notification for a need that is not on screen. */
export class Attention implements Disposable {
  private readonly disposables = new Disposables();
  private readonly item = this.disposables.add(
    vscode.window.createStatusBarItem('cadre.status', vscode.StatusBarAlignment.Left),
  );
  private known = new Set<string>();
  private notified = false;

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
    const needsText = `${needs.length} ${needs.length === 1 ? 'needs' : 'need'} you`;
    if ((this.view.badge?.value ?? 0) !== needs.length) this.view.badge = { value: needs.length, tooltip: needsText };

    const agents = this.folders.all.flatMap((folder) => [...folder.agents.values()]);
    const working = agents.filter((agent) => agent.busy && agent.health !== 'waiting' && !isAiling(agent)).length;
    const parts = [working > 0 && `${working} working`, needs.length > 0 && needsText].filter(Boolean);
    const spend = spendText(agents.map((agent) => agent.spend));
    this.item.text = `$(organization) ${[parts.join(', ') || 'Cadre', spend].filter(Boolean).join(' · ')}`;
    this.item.tooltip = needs.length > 0 ? 'Cadre: show what needs you' : 'Cadre: open the chat';
    this.item.command = needs.length > 0 ? 'cadre.showNeeds' : 'cadre.openChat';
    this.item.backgroundColor = needs.length > 0 ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    if (this.folders.all.length > 0) this.item.show();
    else this.item.hide();

    const unseen = needs.filter((need) => !this.known.has(need.id) && !this.isOnScreen(need));
    this.known = new Set(needs.map(({ id }) => id));
    if (needs.length === 0) this.notified = false;
    if (unseen.length > 0 && !this.notified) void this.notify(unseen);
  }

  /** One until it is answered or all needs are met, since an extension cannot take a notification back. */
  private async notify(needs: Need[]): Promise<void> {
    const [first] = needs;
    if (!first) return;
    this.notified = true;
    const agents = needs.filter((need) => 'agent' in need && need.agent.hold?.kind === 'interrupted').length;
    const runs = needs.filter((need) => need.kind === 'plan' && need.run.phase === 'interrupted').length;
    const interrupted = [agents > 0 && count(agents, 'agent'), runs > 0 && count(runs, 'team')]
      .filter(Boolean)
      .join(' and ');
    const choice = await (interrupted !== ''
      ? vscode.window.showInformationMessage(`Cadre was closed with ${interrupted} at work.`, 'Resume')
      : vscode.window.showWarningMessage(
          `${subjectOf(first)}: ${first.summary.replace(/^./, (letter) => letter.toLowerCase())}.`,
          'Show',
        ));
    this.notified = false;
    if (choice) await vscode.commands.executeCommand(choice === 'Resume' ? 'cadre.resumeAll' : 'cadre.showNeeds');
  }
}
