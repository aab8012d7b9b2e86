import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Emitter } from '../../system/emitter';
import { setContext } from '../context-keys';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { Redraws } from '../tree/redraws';

/** A row is also the argument of its commands, so it carries what they point at. */
export interface Row {
  folder: string;
  item: Partial<vscode.TreeItem>;
  children?: () => Row[] | Promise<Row[]>;
  /** For a row with a check box. */
  onChecked?: (isChecked: boolean) => void;
}

interface Source {
  rowsOf(folder: Folder): Row[];
  /** The rows are drawn again only when this changes, since a redraw closes tooltips and asks for children again. */
  stateOf(folder: Folder): unknown;
  /** For the view's title bar, where it can change often without a redraw. */
  newsOf?(folder: Folder): string | undefined;
  /** What else may change that state. */
  events?: Emitter[];
}

/**
 * A side bar view of something that each folder's active EA has. With several folders, each has a row above its own. The
 * context key `ID.hasRows` lets the manifest hide it while it is empty.
 */
export function overviewView(id: `cadre.${string}`, folders: Folders, source: Source): Disposable {
  const owned = new Disposables();
  const redraws = owned.add(new Redraws());
  const roots = (): Row[] =>
    folders.all.flatMap((folder) => {
      const rows = source.rowsOf(folder);
      if (folders.all.length === 1 || rows.length === 0) return rows;
      const item = {
        id: folder.uri.toString(),
        label: folder.name,
        description: folder.ea()?.title,
        iconPath: new vscode.ThemeIcon('root-folder'),
        collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      };
      return { folder: folder.uri.toString(), item, children: () => rows };
    });
  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: redraws.event,
    getChildren(row) {
      if (row) return row.children?.();
      redraws.onDraw();
      return roots();
    },
    getTreeItem: ({ item }) => Object.assign(new vscode.TreeItem(''), item),
  };
  const view = owned.add(vscode.window.createTreeView(id, { treeDataProvider, manageCheckboxStateManually: true }));
  owned.add(
    view.onDidChangeCheckboxState(({ items }) => {
      for (const [row, state] of items) row.onChecked?.(state === vscode.TreeItemCheckboxState.Checked);
    }),
  );
  let drawn = '';
  const refresh = () => {
    const { all } = folders;
    const news = all.map((folder) => source.newsOf?.(folder)).find(Boolean);
    const description = news ?? (all.length === 1 ? all[0]?.ea()?.title : undefined);
    if (view.description !== description) view.description = description;
    const state = JSON.stringify(all.map((folder) => [folder.name, folder.ea()?.title, source.stateOf(folder)]));
    if (state === drawn) return;
    drawn = state;
    setContext(`${id}.hasRows`, roots().length > 0);
    redraws.request();
  };
  owned.add(folders.onDidChange(refresh));
  owned.add(folders.onDidUpdate(refresh));
  for (const event of source.events ?? []) owned.add(event.on(refresh));
  return owned;
}
