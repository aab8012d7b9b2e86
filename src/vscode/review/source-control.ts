import * as vscode from 'vscode';
import { worktreesIn } from '../../changes/owner';
import { stateDirOf } from '../../store/layout';
import { Disposables, type Disposable } from '../../system/disposable';
import { isInside, realPath } from '../../system/paths';
import type { Folders } from '../folders';

interface GitRepository {
  rootUri: vscode.Uri;
}

/** The part of the API of VS Code's Git extension that is used here. */
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): { repositories: GitRepository[]; onDidOpenRepository: vscode.Event<GitRepository> };
}

/**
 * VS Code's Git extension opens every worktree as a repository. It would count agents' files among the user's uncommitted
 * ones, offer to commit or discard them, and watch each worktree. So each is closed there, once: the user may reopen it.
 */
export function keepOutOfSourceControl(folders: Folders, onError: (error: unknown) => void): Disposable {
  const owned = new Disposables();
  const closed = new Set<string>();

  function closeIfWorktree({ rootUri }: GitRepository): void {
    const root = realPath(rootUri.fsPath);
    const isWorktree = folders.all.some(({ host, path }) => isInside(worktreesIn(stateDirOf(host.home, path)), root));
    const isInWorkspace = folders.all.some(({ uri }) => isInside(root, realPath(uri.fsPath)));
    if (!isWorktree || isInWorkspace || closed.has(root)) return;
    closed.add(root);
    vscode.commands.executeCommand('git.close', rootUri).then(undefined, onError);
  }

  async function follow(): Promise<void> {
    const git = await vscode.extensions.getExtension<GitExtension>('vscode.git')?.activate();
    if (!git?.enabled) return;
    const api = git.getAPI(1);
    owned.add(api.onDidOpenRepository(closeIfWorktree));
    api.repositories.forEach(closeIfWorktree);
  }

  const firstWorktree = owned.add(
    folders.onDidUpdate(({ overview }) => {
      if (!overview?.changes.some(({ worktree }) => worktree !== undefined)) return;
      firstWorktree.dispose();
      follow().catch(onError);
    }),
  );
  return owned;
}
