import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import { followContextKeys } from '../context-keys';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { changeIn } from '../review/details';
import { agentRow } from './agent-row';
import { childrenOf, shownRuns } from './children';
import { folderRow, problemRow } from './folder-row';
import { registerRowMarks } from './marks';
import type { TreeNode } from './nodes';
import { Redraws } from './redraws';
import { runRow } from './run-row';

/** VS Code redraws a row with all under it, so streaming agents must not refresh the tree at their own pace. */
const REFRESH_MS = 100;

export class AgentsTree implements vscode.TreeDataProvider<TreeNode>, Disposable {
  private readonly disposables = new Disposables();
  private readonly redraws = this.disposables.add(new Redraws());
  private timer: NodeJS.Timeout | undefined;
  readonly onDidChangeTreeData = this.redraws.event;
  readonly view: vscode.TreeView<TreeNode>;

  constructor(private readonly folders: Folders) {
    this.view = this.disposables.add(vscode.window.createTreeView('cadre.agents', { treeDataProvider: this }));
    this.disposables.add(folders.onDidChange(() => this.refresh()));
    this.disposables.add(folders.onDidUpdate(() => this.refresh()));
    this.disposables.add(registerRowMarks());
    this.disposables.add(followContextKeys(folders));
  }

  getChildren(node?: TreeNode): TreeNode[] {
    if (!node) {
      this.redraws.onDraw();
      // With no rows, VS Code shows the welcome view.
      const { all } = this.folders;
      return all.some(hasAnythingToShow) ? all.map(({ uri }) => ({ kind: 'folder', folder: uri.toString() })) : [];
    }
    const folder = this.folders.get(node.folder);
    return folder ? childrenOf(folder, node) : [];
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    const folder = this.folders.get(node.folder);
    // Without a row, it has gone since it was listed, and the refresh that removes it is on its way.
    return (folder && rowOf(folder, node)) ?? { label: '' };
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.disposables.dispose();
  }

  private refresh(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.redraws.request();
    }, REFRESH_MS);
  }
}

function rowOf(folder: Folder, node: TreeNode): vscode.TreeItem | undefined {
  const hasChildren = childrenOf(folder, node).length > 0;
  switch (node.kind) {
    case 'problem':
      return problemRow(node);
    case 'folder':
      return folderRow(folder);
    case 'run': {
      const run = folder.runs.get(node.run);
      return run && runRow(node, run, hasChildren);
    }
    case 'agent': {
      const agent = folder.agents.get(node.agent);
      const request = [...folder.requests.values()].find((each) => each.agent === node.agent);
      return (
        agent &&
        agentRow(node, agent, {
          asks: request !== undefined,
          hasQuestion: request?.action.kind === 'question',
          hasChildren,
          change: changeIn(folder, agent.change ?? ''),
          inActiveTeam: agent.ea === folder.overview?.activeEa,
        })
      );
    }
  }
}

function hasAnythingToShow(folder: Folder): boolean {
  const { agents, problems } = folder;
  return (
    problems.length > 0 ||
    [...agents.values()].some(({ used, title }) => used || title !== undefined) ||
    shownRuns(folder).length > 0
  );
}
