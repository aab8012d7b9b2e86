import * as vscode from 'vscode';
import { Refusal } from '../../operations/refusal';
import { newSealingKey, SEALING_KEY } from '../../store/secrets';
import { windowSettingsFor } from '../background';
import type { Folder } from '../folder';
import { during, reportDone } from '../progress';
import { answered, Dismissed } from '../questions';
import { inert } from '../wording';
import { NothingToDo, Obstacle, type Command, type Views } from './command';
import { inAnyFolder } from './targets';

/** `argument` may be the server's name. */
export const signInToMcpServer: Command = (views, argument) =>
  inAnyFolder(views, argument, async (folder) => {
    const name = typeof argument === 'string' ? argument : await pickServer(folder, 'in');
    await provideKey(views, folder);
    const { id, url } = await during(inert(`Contacting ${name}`), () =>
      folder.client.call('begin_mcp_sign_in', { name }),
    );
    const over = new AbortController();
    const finished = folder.client.call('finish_mcp_sign_in', { id }, over.signal);
    void vscode.env.openExternal(vscode.Uri.parse(url));
    await Promise.race([finished, takeAddress(folder, { id, name }, over.signal)]).finally(() => over.abort());
    reportDone(`Signed in to ${name}.`);
  });

export const signOutOfMcpServer: Command = (views, argument) =>
  inAnyFolder(views, argument, async (folder) => {
    const name = await pickServer(folder, 'out');
    await folder.client.call('sign_out_of_mcp', { name });
    reportDone(`Signed out of ${name}.`);
  });

async function pickServer({ client }: Folder, way: 'in' | 'out'): Promise<string> {
  const items = (await client.call('list_mcp_sign_ins', {})).servers
    .filter(({ signed_in }) => way === 'in' || signed_in)
    .map(({ name, address, signed_in }) => ({
      name,
      label: inert(name),
      description: signed_in ? `${address} · signed in` : address,
    }));
  if (items.length === 0 && way === 'out') throw new NothingToDo('You are signed in to no MCP server.');
  if (items.length === 0)
    throw new Obstacle('Add a server with a "url" under mcp.servers first.', { 'Open Settings': 'cadre.openSettings' });
  const placeHolder = way === 'in' ? 'Sign in to which MCP server?' : 'Sign out of which MCP server?';
  return (await answered(vscode.window.showQuickPick(items, { placeHolder }))).name;
}

/** Whoever holds the folder seals the tokens with this key. */
async function provideKey({ secrets }: Views, folder: Folder): Promise<void> {
  if ((await secrets.get(SEALING_KEY)) === undefined) await secrets.store(SEALING_KEY, newSealingKey());
  if (folder.hostKind === 'background')
    await folder.client.call('furnish_host', await windowSettingsFor(folder, secrets, [SEALING_KEY]));
}

/** A browser on another machine cannot come back to this one. Closing the box cancels the sign-in. */
async function takeAddress(folder: Folder, { id, name }: { id: string; name: string }, over: AbortSignal) {
  const cancellation = new vscode.CancellationTokenSource();
  over.addEventListener('abort', () => cancellation.cancel());
  const title = inert(`Sign in to ${name} in your browser`);
  let prompt = "This closes by itself. If the browser's last page does not load, paste its address here.";
  for (;;) {
    const address = await vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true }, cancellation.token);
    if (address === undefined) throw new Dismissed();
    try {
      return await folder.client.call('finish_mcp_sign_in', { id, address });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      prompt = error.message;
    }
  }
}
