import * as vscode from 'vscode';
import type { OutputOf } from '../../controller/catalogue';
import { dismissHolder } from '../../controller/connect';
import { detach } from '../../controller/detach';
import { Refusal } from '../../operations/refusal';
import { windowSettingsFor } from '../background';
import type { Folder } from '../folder';
import { during, reportDone } from '../progress';
import { answered } from '../questions';
import { count, fullTitleOf, inert } from '../wording';
import type { Command } from './command';
import { chooseFolder, pickFolder } from './targets';

const NAMES_SHOWN = 8;

/** What the user should know before the agents move, a paragraph for each kind of effect. */
function effectsOf(folder: Folder, { working, inTerminal, dependent }: OutputOf<'preview_handover'>): string[] {
  const nameOf = (key: number): string => {
    const agent = folder.agents.get(key);
    return agent ? fullTitleOf(folder.agents, agent) : `#${key}`;
  };
  const names = (keys: number[]): string =>
    keys.slice(0, NAMES_SHOWN).map(nameOf).join(', ') +
    (keys.length > NAMES_SHOWN ? ` and ${keys.length - NAMES_SHOWN} more` : '');
  const needs = [...new Set(dependent.flatMap((each) => each.needs))].map((need) => {
    const users = dependent.filter((each) => each.needs.includes(need)).map(({ agent }) => agent);
    return `• ${names(users)}: ${need}`;
  });
  return [
    needs.length > 0 && ['These agents will lose something that only the window provides:', ...needs].join('\n'),
    working.length > 0 && `Stopped, then resumed with their conversations: ${names(working)}.`,
    inTerminal.length > 0 &&
      `The program in the terminal ends, and starts anew with the next mail: ${names(inTerminal)}.`,
  ].filter((effect) => effect !== false);
}

export const keepRunning: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const name = `"${inert(folder.name)}"`;
  if (folder.isInBackground) throw new Refusal(`The agents of ${name} already run in ${folder.otherHost ?? ''}.`);
  if (folder.isWorktree) throw new Refusal(`This is a worktree. Run this command in the window of ${folder.path}.`);
  const effects = effectsOf(folder, await folder.client.call('preview_handover', {}));
  if (effects.length > 0) {
    const options = { modal: true, detail: effects.join('\n\n') };
    await answered(vscode.window.showWarningMessage(`Move the agents of ${name} to the background?`, options, 'Move'));
  }
  await during(`Moving the agents of ${name} to the background`, async () =>
    detach(folder.path, folder.host, { windowSettings: await windowSettingsFor(folder, views.secrets) }),
  );
  reportDone(`The agents of ${name} now go on after this window closes.`);
};

/** It needs no connection, so that it also stops a controller of another version. */
export const stopBackground: Command = async (views, argument) => {
  const served = views.folders.all.filter(({ isInBackground }) => isInBackground);
  const [only] = served;
  const folder = only && served.length === 1 && !argument ? only : await pickFolder(views, argument);
  const name = `"${inert(folder.name)}"`;
  const working = folder.isInBackground ? [...folder.agents.values()].filter(({ busy }) => busy).length : undefined;
  const [here, pause] = ['Go On in This Window', 'Stop the Agents Too'];
  let resume = true;
  // Without a connection there is no telling who is at work.
  if (folder.failure !== undefined || (working ?? 0) > 0) {
    const atWork =
      working === undefined ? 'Agents may be' : `${count(working, 'agent')} ${working === 1 ? 'is' : 'are'}`;
    const options = { modal: true, detail: `${atWork} at work. Stopped agents can be resumed later.` };
    const question = `Stop the background controller of ${name}?`;
    resume = (await answered(vscode.window.showWarningMessage(question, options, here, pause))) === here;
  }
  const stopped = await during(`Stopping the background controller of ${name}`, () =>
    dismissHolder(folder.path, folder.host, { resume }),
  );
  if (stopped === undefined) throw new Refusal(`No background controller runs for ${name}.`);
  await folder.ready();
  reportDone(`The agents of ${name} now end with the window.`);
};
