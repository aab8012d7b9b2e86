import * as vscode from 'vscode';
import { latestLines } from '../../changes/queue/wording';
import { reportDone } from '../progress';
import type { Command } from './command';
import { chooseFolder } from './targets';

let output: { channel: vscode.OutputChannel; following: vscode.Disposable } | undefined;

export const cancelVerify: Command = async (views, argument) => {
  await (await chooseFolder(views, argument)).client.call('cancel_verify', {});
  reportDone('The test is cancelled, and no branch has moved.');
};

/** Follows the end of what the merge queue's commands print. The last of it stays when the queue is empty. */
export const showTestOutput: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const channel = output?.channel ?? vscode.window.createOutputChannel('Cadre Tests');
  let shown: string | undefined;
  function show(): void {
    const { queue } = folder.overview ?? {};
    const text = queue?.command && [`$ ${queue.command.line}`, ...latestLines(queue, Infinity), ''].join('\n');
    if (text !== undefined && text !== shown) channel.replace((shown = text));
  }
  output?.following.dispose();
  output = { channel, following: views.folders.onDidUpdate(show) };
  show();
  channel.show(true);
};
