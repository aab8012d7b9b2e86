import * as vscode from 'vscode';
import type { AgentView } from '../../org/view';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { agentRow, ATTENTION_SCHEME } from './agent-row';
import { folderRow, problemRow } from './folder-row';
import type { TreeNode } from './nodes';

/** VS Code redraws a row with all under it, so streaming agents must not refresh the tree at their own pace. */
const REFRESH_MS = 100;

const NEEDS_YOU = new vscode.FileDecoration('!', 'Needs you', new vscode.ThemeColor('list.warningForeground'));

export class AgentsTree implements vscode.TreeDataProvider<TreeNode>, Disposable {
  private readonly disposables = new Disposables();
  private readonly changed = this.disposables.add(new vscode.EventEmitter<undefined>());
  private timer: NodeJS.Timeout | undefined;
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<TreeNode>;

  constructor(private readonly folders: Folders) {
    this.view = this.disposables.add(vscode.window.createTreeView('cadre.agents', { treeDataProvider: this }));
    this.disposables.add(folders.onDidChange(() => this.refresh()));
    this.disposables.add(folders.onDidUpdate(() => this.refresh()));
    this.disposables.add(
      vscode.window.registerFileDecorationProvider({
        provideFileDecoration: ({ scheme }) => (scheme === ATTENTION_SCHEME ? NEEDS_YOU : undefined),
      }),
    );
  }

  getChildren(node?: TreeNode): TreeNode[] {
    if (!node) {
      // With no rows, VS Code shows the welcome view.
      const { all } = this.folders;
      return all.some(hasAnythingToShow) ? all.map(({ uri }) => ({ kind: 'folder', folder: uri.toString() })) : [];
    }
    const folder = this.folders.get(node.folder);
    if (!folder || node.kind === 'problem') return [];
    const problems = node.kind === 'folder' ? folder.problems : [];
    return [
      ...problems.map((problem): TreeNode => ({ kind: 'problem', folder: node.folder, problem })),
      ...agentsUnder(folder, node.kind === 'agent' ? node.agent : undefined).map(({ key }): TreeNode => ({
        kind: 'agent',
        folder: node.folder,
        agent: key,
      })),
    ];
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    if (node.kind === 'problem') return problemRow(node.problem);
    const folder = this.folders.get(node.folder);
    if (folder && node.kind === 'folder') return folderRow(folder);
    const agent = node.kind === 'agent' ? folder?.agents.get(node.agent) : undefined;
    // Gone since it was listed; the refresh that removes it is on its way.
    if (!folder || !agent || node.kind !== 'agent') return { label: '' };
    return agentRow(node, agent, {
      asks: [...folder.requests.values()].some((request) => request.agent === agent.key),
      hasChildren: agentsUnder(folder, agent.key).length > 0,
    });
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.disposables.dispose();
  }

  private refresh(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.changed.fire(undefined);
    }, REFRESH_MS);
  }
}

function agentsUnder(folder: Folder, parent: number | undefined): AgentView[] {
  return [...folder.agents.values()].filter((agent) => agent.parent === parent);
}

function hasAnythingToShow({ agents, problems }: Folder): boolean {
  return problems.length > 0 || [...agents.values()].some(({ used }) => used);
}
