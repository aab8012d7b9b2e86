import * as vscode from 'vscode';
import { messageOf } from '../../system/errors';
import * as chat from '../chat/commands';
import { Dismissed } from '../questions';
import { setUpTests } from '../set-up/command';
import { inert } from '../wording';
import * as agents from './agents';
import * as attempts from './attempts';
import { addRegistryAgent, chooseBackend } from './backends';
import * as background from './background';
import { NothingToDo, Obstacle, type Command, type Views } from './command';
import * as eas from './eas';
import * as events from './events';
import * as firstRun from './first-run';
import * as fix from './fix';
import * as goals from './goals';
import * as goalReview from './goal-review';
import * as landing from './landing';
import * as mcpSignIn from './mcp-sign-in';
import * as models from './models';
import * as needs from './needs';
import * as projects from './projects';
import * as queue from './queue';
import * as pullRequests from './pull-requests';
import * as review from './review';
import * as settings from './settings';
import * as slack from './slack';
import * as spawn from './spawn';
import * as teams from './teams';

/** `openChat` is the command `cadre.openChat`. */
const commands: Record<string, Command> = {
  ...agents,
  ...attempts,
  ...background,
  ...chat,
  ...eas,
  ...events,
  ...firstRun,
  ...fix,
  ...goals,
  ...goalReview,
  ...landing,
  ...mcpSignIn,
  ...models,
  ...needs,
  ...projects,
  ...queue,
  ...pullRequests,
  ...review,
  ...settings,
  ...slack,
  ...spawn,
  ...teams,
  addRegistryAgent,
  chooseBackend,
  setUpTests,
};

export async function runCommand(id: string, views: Views, argument: unknown, selected: unknown): Promise<void> {
  try {
    const command = commands[id.replace('cadre.', '')];
    if (!command) throw new Error(`Cadre has no command ${id}.`);
    await command(views, argument, selected);
  } catch (error) {
    if (error instanceof NothingToDo) void vscode.window.showInformationMessage(inert(error.message));
    else if (!(error instanceof Dismissed)) void explain(error);
  }
}

async function explain(error: unknown): Promise<void> {
  const ways = error instanceof Obstacle ? error.ways : {};
  const chosen = await vscode.window.showErrorMessage(inert(messageOf(error)), ...Object.keys(ways));
  const command = ways[chosen ?? ''];
  if (command !== undefined) await vscode.commands.executeCommand(command);
}
