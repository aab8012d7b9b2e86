import * as vscode from 'vscode';
import type manifest from '../../../package.json';
import type { Disposable } from '../../system/disposable';
import type { Views } from './command';

type Menus = typeof manifest.contributes.menus;

/** Registers the manifest's commands. Their code is loaded when the first of them runs. */
export function registerCommands({ packageJSON }: vscode.Extension<unknown>, views: Views): Disposable {
  const { contributes } = packageJSON as typeof manifest;
  return vscode.Disposable.from(
    ...contributes.commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (...args: unknown[]) => {
        if (hasLostItsRow(contributes.menus, command, args))
          void vscode.window.showWarningMessage('The list changed, so nothing was done. Click again.');
        else await (await import('./run')).runCommand(command, views, args[0], args[1]);
      }),
    ),
  );
}

/**
 * VS Code hands over a row and the selection, and leaves both empty while it refreshes the tree. The command would then
 * act as from the palette, on whatever is open. A view's title has no row to lose.
 */
function hasLostItsRow(menus: Menus, id: string, args: unknown[]): boolean {
  const isIn = (menu: Menus['view/title' | 'view/item/context']): boolean =>
    menu.some((entry) => 'command' in entry && entry.command === id);
  const isEmpty = args.length === 2 && args.every((arg) => arg === undefined || arg === null);
  return isEmpty && isIn(menus['view/item/context']) && !isIn(menus['view/title']);
}
