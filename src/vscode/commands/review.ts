import path from 'node:path';
import * as vscode from 'vscode';
import { z } from 'zod';
import { tick } from '../first-run/walkthrough';
import { reportDone } from '../progress';
import { askLine } from '../questions';
import { addressOf, reviewTitle, uriOf } from '../review/addresses';
import { chooseChange, chooseHunks } from '../review/choices';
import { hasFeedback } from '../review/details';
import { count, isAtRest } from '../wording';
import { NothingToDo, type Command } from './command';
import { chooseFolder } from './targets';

const fileRow = z.object({ folder: z.string(), change: z.string(), path: z.string(), line: z.int().default(0) });
const remark = z.object({ folder: z.string(), change: z.string(), id: z.string() });
const reply = z.object({
  text: z.string(),
  thread: z.custom<vscode.CommentThread>((thread) => typeof thread === 'object'),
});

export const reviewChange: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: () => true,
    question: 'Which change?',
    none: "There is no change to review yet. Give a goal in the chat, and each worker's change appears in the Changes view.",
  });
  const { files } = await folder.client.call('get_change', { change: change.id });
  if (files.length === 0) throw new NothingToDo(`"${change.agent}" has changed no file yet.`);
  const resources = files.map((file) => {
    const side = (name: 'old' | 'new') =>
      uriOf({ folder: folder.uri.toString(), change: change.id, path: file.path, side: name });
    return [side(file.new === undefined ? 'old' : 'new'), file.old && side('old'), file.new && side('new')];
  });
  // The failure of the old tests stands above the files.
  const evidence = uriOf({
    folder: folder.uri.toString(),
    change: change.id,
    side: 'evidence',
    path: 'Changed tests.md',
  });
  if (change.changedTests && change.reason !== undefined) resources.unshift([evidence, undefined, evidence]);
  tick('review');
  return vscode.commands.executeCommand('vscode.changes', reviewTitle(change), resources);
};

export const openChangedFile: Command = async (_views, argument) => {
  const { line, ...file } = fileRow.parse(argument);
  const sides = (['old', 'new'] as const).map((side) => uriOf({ ...file, side }));
  const title = `${path.posix.basename(file.path)} (${file.change})`;
  const options = line > 0 ? { selection: new vscode.Range(line, 0, line, 0) } : {};
  return vscode.commands.executeCommand('vscode.diff', ...sides, title, options);
};

export const acceptHunk: Command = async (views, argument) => {
  const { folder, ...chosen } = await chooseHunks(views, argument);
  return folder.client.call('accept_hunks', chosen);
};

export const unacceptHunk: Command = async (views, argument) => {
  const { folder, ...chosen } = await chooseHunks(views, argument);
  return folder.client.call('accept_hunks', { ...chosen, accepted: false });
};

export const revertHunk: Command = async (views, argument) => {
  const { folder, ...chosen } = await chooseHunks(views, argument);
  return folder.client.call('revert_hunks', chosen);
};

export const addComment: Command = async (views, argument) => {
  const { thread, text } = reply.parse(argument);
  const address = addressOf(thread.uri);
  if (!address || address.side === 'evidence') return;
  const { start, end } = thread.range ?? new vscode.Range(0, 0, 0, 0);
  const document = await vscode.workspace.openTextDocument(thread.uri);
  const quote = document.getText(new vscode.Range(start.line, 0, end.line, Number.MAX_SAFE_INTEGER)).slice(0, 4000);
  const { change, side } = address;
  const lines = { start_line: start.line + 1, end_line: end.line + 1 };
  await (
    await chooseFolder(views, address)
  ).client.call('add_comment', { change, path: address.path, side, ...lines, quote, text });
  // The stored comment is drawn in its place.
  thread.dispose();
};

export const deleteComment: Command = async (views, argument) => {
  const { change, id } = remark.parse(argument);
  return (await chooseFolder(views, argument)).client.call('remove_comment', { change, id });
};

export const sendReview: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: isAtRest,
    question: 'Which change should go back to its author?',
    none: 'No change waits for you.',
  });
  const text = hasFeedback(change)
    ? undefined
    : await askLine({ title: `Send Back to ${change.agent}`, prompt: 'What should it change?' });
  const { comments } = await folder.client.call('send_review', { change: change.id, text });
  reportDone(`Sent ${comments > 0 ? count(comments, 'comment') : 'the change back'} to ${change.agent}.`);
};
