import * as vscode from 'vscode';
import type { ChangeView } from '../../changes/view';
import { textsIn } from '../documents/addresses';
import type { Folders } from '../folders';

export const SCHEME = 'cadre-change';

/** `evidence` is no file, but why the change did not land. With no change, why the base fails. */
const SIDES = ['old', 'new', 'evidence'] as const;

/** One side of one file of a change. It names no revision, so an open editor and its comments follow the author's fixes. */
export interface FileAddress {
  folder: string;
  change: string;
  side: (typeof SIDES)[number];
  path: string;
}

export function uriOf({ folder, change, side, path }: FileAddress): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query: JSON.stringify({ folder, change, side }) });
}

export function addressOf(uri: vscode.Uri): FileAddress | undefined {
  if (uri.scheme !== SCHEME) return undefined;
  const { folder, change, side: named } = textsIn(uri);
  const side = SIDES.find((each) => each === named);
  return folder && change && side ? { folder, change, side, path: uri.path.slice(1) } : undefined;
}

/** The title of the multi-file diff editor, by which its tab is known again: the API tells nothing else about such a tab. */
export function reviewTitle({ id }: ChangeView): string {
  return `Review ${id}`;
}

/** The change that the active tab shows. */
export function changeInActiveTab(folders: Folders): { folder: string; change: string } | undefined {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  if (!tab) return undefined;
  if (tab.input instanceof vscode.TabInputTextDiff) return addressOf(tab.input.modified);
  for (const { uri, overview } of folders.all) {
    const change = overview?.changes.find((each) => tab.label.startsWith(reviewTitle(each)));
    if (change) return { folder: uri.toString(), change: change.id };
  }
  return undefined;
}
