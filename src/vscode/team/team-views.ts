import type * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import { announceFailedRuns } from './failures';
import { TeamDiagnostics } from './language/diagnostics';
import { KnownBackends } from './language/known-backends';
import { TeamLenses } from './language/lenses';
import { registerMemoryFiles } from './memory';
import { registerOutputDocuments } from './outputs';
import type { PanelServices } from './panel';
import { RunPanels } from './panels';
import { Plans } from './plans';

export interface TeamViews extends Disposable {
  runs: RunPanels;
  plans: Plans;
}

/** The run view, the documents that it opens, and the editing of team files. */
export function registerTeamViews(
  services: PanelServices,
  storage: vscode.Uri,
  log: vscode.LogOutputChannel,
): TeamViews {
  const { folders } = services;
  const owned = new Disposables();
  const backends = owned.add(new KnownBackends(folders, log));
  owned.add(new TeamDiagnostics(backends));
  owned.add(new TeamLenses(folders));
  owned.add(registerMemoryFiles(folders));
  owned.add(registerOutputDocuments(folders));
  const runs = owned.add(new RunPanels(services));
  owned.add(announceFailedRuns(folders, runs));
  return {
    runs,
    plans: owned.add(new Plans(folders, storage)),
    dispose: () => owned.dispose(),
  };
}
