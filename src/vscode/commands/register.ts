import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { inert } from '../wording';
import * as agents from './agents';
import { chooseBackend } from './backends';
import * as background from './background';
import * as eas from './eas';
import * as events from './events';
import * as fix from './fix';
import * as landing from './landing';
import * as models from './models';
import * as projects from './projects';
import * as review from './review';
import * as settings from './settings';
import * as slack from './slack';
import * as spawn from './spawn';
import { Dismissed, type Command, type Views } from './targets';
import * as teams from './teams';

/** `openChat` is the command `cadre.openChat`. */
const commands: Record<string, Command> = {
  ...agents,
  ...background,
  ...eas,
  ...events,
  ...fix,
  ...landing,
  ...models,
  ...projects,
  ...review,
  ...settings,
  ...slack,
  ...spawn,
  ...teams,
  chooseBackend,
};

export function registerCommands(views: Views): Disposable {
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, command]) =>
      vscode.commands.registerCommand(`cadre.${name}`, async (argument: unknown) => {
        try {
          await command(views, argument);
        } catch (error) {
          if (!(error instanceof Dismissed)) void vscode.window.showErrorMessage(inert(messageOf(error)));
        }
      }),
    ),
  );
}
