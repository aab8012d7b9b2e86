import type { Locator } from 'playwright-core';
import { TREE_ROWS, type Editor } from './editor';

/** Shows the Changes view. */
export async function showChanges(editor: Editor): Promise<void> {
  await editor.runCommand('Cadre: Focus on Changes View');
}

/** A row of the side bar, by what a screen reader says of it. */
export function row(editor: Editor, name: string | RegExp): Locator {
  return editor.page.getByRole('treeitem', { name }).and(editor.page.locator(TREE_ROWS));
}

export function goalRow(editor: Editor, name: string): Locator {
  return editor.page.getByRole('tree', { name: 'Goals' }).getByRole('treeitem', { name });
}

/** The right half of the open diff. */
export function newSide(editor: Editor): Locator {
  return editor.page.locator('.editor-group-container.active .editor.modified');
}

export async function noNotifications(editor: Editor): Promise<void> {
  await editor.runCommand('Notifications: Show Notifications');
  await editor.page.locator('.notifications-center').getByText('No New Notifications').waitFor();
  await editor.runCommand('Notifications: Hide Notifications');
}
