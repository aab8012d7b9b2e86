import * as vscode from 'vscode';
import type { AgentView } from '../agents/view';
import type { ChangeView } from '../changes/view';
import { Disposables, type Disposable } from '../system/disposable';
import type { RunSummary } from '../teams/view';
import type { Folder } from './folder';
import type { Folders } from './folders';
import { isInterrupted } from './needs';
import { isActive, isEa, isResumable, isSpare } from './wording';

const values = new Map<string, boolean>();

/** Sets a key that the manifest's `when` clauses test. The editor is told only of a change. */
export function setContext(key: string, value: boolean): void {
  if (values.get(key) === value) return;
  values.set(key, value);
  void vscode.commands.executeCommand('setContext', key, value);
}

const anyAgent =
  (fits: (agent: AgentView) => boolean) =>
  ({ agents }: Folder) =>
    [...agents.values()].some(fits);
const anyRun =
  (fits: (run: RunSummary) => boolean) =>
  ({ runs }: Folder) =>
    [...runs.values()].some(fits);
const anyChange =
  (fits: (change: ChangeView) => boolean) =>
  ({ overview }: Folder) =>
    overview?.changes.some(fits);

/** Each key is true if its test holds in some folder. */
const KEYS: Record<string, (folder: Folder) => boolean | undefined> = {
  'cadre.working': (folder) =>
    anyAgent(({ busy, hold }) => busy || hold?.kind === 'limited')(folder) || anyRun(isActive)(folder),
  'cadre.inBackground': ({ isInBackground }) => isInBackground,
  'cadre.canLand': anyChange(({ status }) => status === 'pending'),
  'cadre.canUndo': ({ overview }) => overview?.lastLanded !== undefined,
  'cadre.canResume': ({ needs }) => needs.some((need) => need.kind === 'hold' || isInterrupted(need)),
  'cadre.hasGoalWork': anyChange(({ goal }) => goal !== undefined),
  'cadre.hasSpareAttempt': anyChange(isSpare),
  'cadre.hasPullRequest': ({ overview }) => overview?.goals.some(({ pullRequest }) => pullRequest !== undefined),
  'cadre.hasWorker': anyAgent((agent) => !isEa(agent) && !agent.killed),
  'cadre.hasEndedWorker': anyAgent(({ killed }) => killed),
  'cadre.hasLimitedAgent': anyAgent(({ hold }) => hold?.kind === 'limited'),
  'cadre.hasTerminal': anyAgent(({ hasTerminal }) => hasTerminal),
  'cadre.hasChat': anyAgent(({ used }) => used),
  'cadre.hasActiveRun': anyRun(isActive),
  'cadre.hasPlanToApprove': anyRun(({ phase }) => phase === 'approval'),
  'cadre.hasPlannedRun': anyRun(({ phase }) => phase === 'planned'),
  'cadre.hasUnfinishedRun': anyRun(isResumable),
  'cadre.hasSeveralEas': ({ overview }) => overview && overview.eas.length > 1,
  'cadre.hasBudget': ({ overview }) =>
    Boolean(overview?.settings.limits.maxCostBudget) || Boolean(overview?.settings.limits.maxTokenBudget),
};

/** Keeps buttons and commands out of sight while no folder has anything for them to act on. */
export function followContextKeys(folders: Folders): Disposable {
  function update(): void {
    for (const [key, holds] of Object.entries(KEYS)) setContext(key, folders.all.some(holds));
  }
  const owned = new Disposables();
  owned.add(folders.onDidChange(update));
  owned.add(folders.onDidUpdate(update));
  return owned;
}
