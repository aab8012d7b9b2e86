import * as vscode from 'vscode';
import { z } from 'zod';
import type { ChangeView } from '../../changes/view';
import type { GoalResult } from '../../ea/goals/view';
import { Refusal } from '../../operations/refusal';
import { NothingToDo, type Views } from '../commands/command';
import { chooseFolder } from '../commands/targets';
import type { Folder } from '../folder';
import { answered, consented } from '../questions';
import { changeLook, inert } from '../wording';
import { addressOf, changeInActiveTab } from './addresses';
import { linesOf } from './details';

const pointer = z.object({
  folder: z.string(),
  change: z.string().optional(),
  agent: z.number().optional(),
  hunks: z.array(z.string()).optional(),
});
const goalNode = z.object({ kind: z.literal('goal'), folder: z.string(), id: z.string() });
const holder = z.object({ uri: z.custom<vscode.Uri>((uri) => uri instanceof vscode.Uri) });

/** A row, an agent, a document or a comment thread. */
function pointedAt(argument: unknown): z.infer<typeof pointer> | undefined {
  const uri = argument instanceof vscode.Uri ? argument : holder.safeParse(argument).data?.uri;
  return uri ? addressOf(uri) : pointer.safeParse(argument).data;
}

interface ChangeChoice {
  fits: (change: ChangeView) => boolean;
  question: string;
  none: string;
  /** The pick itself lands the change. */
  isConsent?: boolean;
}

/** The change that the argument names, else the one in the active tab, else the user's pick among those that fit. */
export async function chooseChange(
  views: Views,
  argument: unknown,
  { fits, question, none, isConsent }: ChangeChoice,
): Promise<{ folder: Folder; change: ChangeView }> {
  const pointed: z.infer<typeof pointer> | undefined = pointedAt(argument) ?? changeInActiveTab(views.folders);
  const folder = await chooseFolder(views, pointed);
  const id = pointed?.change ?? folder.agents.get(pointed?.agent ?? -1)?.change;
  if (id !== undefined) return { folder, change: (await folder.client.call('get_change', { change: id })).change };
  const items = (folder.overview?.changes ?? []).filter(fits).map((change) => ({
    label: inert(change.task ?? change.agent),
    description: changeLook(change).label,
    detail: inert(change.title),
    change,
  }));
  if (items.length === 0) throw new NothingToDo(none);
  const ask = () => vscode.window.showQuickPick(items, { placeHolder: question });
  return { folder, change: (await (isConsent ? consented(ask) : answered(ask()))).change };
}

/** The hunks of the row that the argument is, else those at the cursor or in the selection. */
export async function chooseHunks(
  views: Views,
  argument: unknown,
): Promise<{ folder: Folder; change: string; hunks: string[] }> {
  const row = pointer.safeParse(argument).data;
  if (row?.change !== undefined && row.hunks)
    return { folder: await chooseFolder(views, row), change: row.change, hunks: row.hunks };
  const editor = vscode.window.activeTextEditor;
  const address = editor && addressOf(editor.document.uri);
  if (!editor || !address || address.side === 'evidence')
    throw new Refusal('Open a change, and put the cursor in one of its hunks.');
  const { change, path, side } = address;
  const folder = await chooseFolder(views, address);
  const { files } = await folder.client.call('get_change', { change });
  const hunks = (files.find((file) => file.path === path)?.hunks ?? []).filter((hunk) => {
    const { first, last } = linesOf(hunk, side);
    // Lines that were only removed show between two others, and the cursor may be on either.
    const reach = last + (hunk[side].count === 0 ? 1 : 0);
    return editor.selections.some(({ start, end }) => start.line <= reach && end.line >= first);
  });
  if (hunks.length === 0) throw new Refusal('The cursor is in no hunk.');
  return { folder, change, hunks: hunks.map(({ id }) => id) };
}

/** The goal that the argument names, else the user's pick among those that have changes. */
export async function chooseGoal(
  views: Views,
  argument: unknown,
  question: string,
): Promise<{ folder: Folder; goal: GoalResult }> {
  const folder = await chooseFolder(views, argument);
  const { goals = [], changes = [] } = folder.overview ?? {};
  const items = goals
    .filter(({ id }) => changes.some(({ goal }) => goal === id))
    .map(({ id, title }) => ({ label: inert(title), id }));
  const named = goalNode.safeParse(argument).data;
  if (!named && items.length === 0) throw new NothingToDo('No goal has changed a file yet.');
  const { id } = named ?? (await answered(vscode.window.showQuickPick(items, { placeHolder: question })));
  return { folder, goal: await folder.client.call('get_goal', { goal: id }) };
}
