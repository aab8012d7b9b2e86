import path from 'node:path';
import * as vscode from 'vscode';
import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import { reportDone } from '../progress';
import { askLine } from '../questions';
import { liveAddressOf, uriOf, type Subject } from '../review/addresses';
import { chooseChange, chooseGoal, chooseHunks, pointedAt } from '../review/choices';
import { awaitsDecision, changesIn, fileAt, hasFeedback } from '../review/details';
import { saveEdits } from '../review/documents';
import { openNews, openReview } from '../review/tabs';
import { count } from '../wording';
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
  const subject: Subject = { folder: folder.uri.toString(), kind: 'change', id: change.id };
  if (!(await openReview(views, folder, subject))) throw new NothingToDo(`"${change.agent}" has changed no file yet.`);
};

export const reviewNews: Command = async (views, argument) => {
  const pointed = pointedAt(views, argument);
  const { folder, subject } =
    pointed?.change === undefined
      ? await chooseGoal(views, argument, 'Which goal?')
      : {
          folder: await chooseFolder(views, pointed),
          subject: { folder: pointed.folder, kind: 'change', id: pointed.change } as const,
        };
  if (!(await openNews(views, folder, subject))) throw new NothingToDo('Nothing has changed since you last looked.');
};

export const openChangedFile: Command = async (views, argument) => {
  const { line, change: id, ...file } = fileRow.parse(argument);
  const address = { ...file, kind: 'change', id } as const;
  const look = await views.details.of(await chooseFolder(views, file), address).look;
  const { from = file.path } = fileAt(look, 'new', file.path) ?? {};
  const sides = [uriOf({ ...address, side: 'old', path: from }), uriOf({ ...address, side: 'new' })];
  const title = `${path.posix.basename(file.path)} (${id})`;
  const options = line > 0 ? { selection: new vscode.Range(line, 0, line, 0) } : {};
  return vscode.commands.executeCommand('vscode.diff', ...sides, title, options);
};

export const markViewed: Command = async (views, argument) => {
  const uri = argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri;
  const address = uri && liveAddressOf(uri);
  if (!address) throw new Refusal('Open a review, and put the cursor in one of its files.');
  const folder = await chooseFolder(views, address);
  const file = fileAt(await views.details.of(folder, address).look, address.side, address.path);
  for (const id of file?.changes ?? []) {
    const own = fileAt(await views.details.of(folder, { kind: 'change', id }).look, address.side, address.path);
    if (own) views.reading.setViewed(id, own, true);
  }
  reportDone(`${address.path} is marked as viewed.`);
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
  const { reverted, commit } = await folder.client.call('revert_hunks', chosen);
  if (await vscode.window.showInformationMessage(`Reverted ${count(reverted, 'hunk')}.`, 'Undo'))
    await folder.client.call('undo_revert', { change: chosen.change, commit });
};

export const addComment: Command = async (views, argument) => {
  const { thread, text } = reply.parse(argument);
  const address = liveAddressOf(thread.uri);
  if (!address) return;
  const { start, end } = thread.range ?? new vscode.Range(0, 0, 0, 0);
  const document = await vscode.workspace.openTextDocument(thread.uri);
  const quote = document.getText(new vscode.Range(start.line, 0, end.line, Number.MAX_SAFE_INTEGER)).slice(0, 4000);
  const folder = await chooseFolder(views, address);
  // Its lines count in the file as the user has edited it.
  await saveEdits(folder, address);
  const { side } = address;
  const file = fileAt(await views.details.of(folder, address).look, side, address.path);
  const change = file?.changes.at(-1);
  if (!file || change === undefined)
    throw new Refusal(`No agent has changed ${address.path}, so there is no author to tell.`);
  const lines = { start_line: start.line + 1, end_line: end.line + 1 };
  await folder.client.call('add_comment', { change, path: file.path, side, blob: file[side], ...lines, quote, text });
  // The stored comment is drawn in its place.
  thread.dispose();
};

export const deleteComment: Command = async (views, argument) => {
  const { change, id } = remark.parse(argument);
  return (await chooseFolder(views, argument)).client.call('remove_comment', { change, id });
};

export const sendReview: Command = async (views, argument) => {
  const pointed = pointedAt(views, argument);
  const owner = views.folders.get(pointed?.folder ?? '');
  const commented =
    owner && pointed?.goal ? changesIn(owner, { kind: 'goal', id: pointed.goal }).filter(hasFeedback) : [];
  for (const { id } of commented) await sendReview(views, { folder: pointed?.folder, change: id });
  if (commented.length > 0) return;
  const { folder, change } = await chooseChange(views, argument, {
    fits: awaitsDecision,
    question: 'Which change should go back to its author?',
    none: 'No change waits for you.',
  });
  const text = hasFeedback(change)
    ? undefined
    : await askLine({ title: `Send Back to ${change.agent}`, prompt: 'What should it change?' });
  await saveEdits(folder, { folder: folder.uri.toString(), kind: 'change', id: change.id });
  const { comments } = await folder.client.call('send_review', { change: change.id, text });
  reportDone(`Sent ${comments > 0 ? count(comments, 'comment') : 'the change back'} to ${change.agent}.`);
};
