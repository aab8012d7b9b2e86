import * as vscode from 'vscode';
import type manifest from '../../../package.json';
import type { Disposable } from '../../system/disposable';
import type { Views } from './command';

/** Registers the manifest's commands. Their code is loaded when the first of them runs. */
export function registerCommands({ packageJSON }: vscode.Extension<unknown>, views: Views): Disposable {
  const { contributes } = packageJSON as typeof manifest;
  return vscode.Disposable.from(
    ...contributes.commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (argument: unknown, selected: unknown) =>
        (await import('./run')).runCommand(command, views, argument, selected),
      ),
    ),
  );
}
