import * as vscode from 'vscode';
import { z } from 'zod';
import type { ChangeView } from '../../changes/view';
import type { GoalResult } from '../../ea/goals/view';
import { Refusal } from '../../operations/refusal';
import { NothingToDo, type Views } from '../commands/command';
import { chooseFolder } from '../commands/targets';
import type { Folder } from '../folder';
import { answered, consented } from '../questions';
import { changeLook, goalLook, inert } from '../wording';
import { addressOf, liveAddressOf, subjectInActiveTab, type Subject } from './addresses';
import { changeIn, changesIn, fileAt, linesOf } from './details';

const pointer = z.object({
  folder: z.string(),
  change: z.string().optional(),
  goal: z.string().optional(),
  agent: z.number().optional(),
  hunks: z.array(z.string()).optional(),
});
const subjectNode = z.object({ kind: z.enum(['goal', 'change']), folder: z.string(), id: z.string() });
const holder = z.object({ uri: z.custom<vscode.Uri>((uri) => uri instanceof vscode.Uri) });

/** What a row, an agent, a document or a comment thread points at, or else the active tab. */
export function pointedAt({ folders }: Views, argument: unknown): z.infer<typeof pointer> | undefined {
  const uri = argument instanceof vscode.Uri ? argument : holder.safeParse(argument).data?.uri;
  const named = uri ? addressOf(uri) : subjectNode.safeParse(argument).data;
  const row = named ? undefined : pointer.safeParse(argument).data;
  const subject = named ?? subjectInActiveTab(folders);
  return row ?? (subject && { folder: subject.folder, [subject.kind]: subject.id });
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
  const pointed = pointedAt(views, argument);
  const folder = await chooseFolder(views, pointed);
  const id = pointed?.change ?? folder.agents.get(pointed?.agent ?? -1)?.change;
  if (id !== undefined) return { folder, change: (await folder.client.call('get_change', { change: id })).change };
  const isMeant = ({ goal }: ChangeView): boolean => goal === (pointed?.goal ?? goal);
  const items = (folder.overview?.changes ?? [])
    .filter(isMeant)
    .filter(fits)
    .map((change) => ({
      label: inert(change.task ?? change.agent),
      description: changeLook(change).label,
      detail: inert(change.title),
      change,
    }));
  if (items.length === 0) throw new NothingToDo(none);
  if (items[0] && items.length === 1 && pointed?.goal !== undefined && !isConsent)
    return { folder, change: items[0].change };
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
  const address = editor && liveAddressOf(editor.document.uri);
  if (!editor || address?.kind !== 'change')
    throw new Refusal('Open a change, and put the cursor in one of its hunks.');
  const { id: change, path, side } = address;
  const folder = await chooseFolder(views, address);
  const look = await views.details.recheck(folder, address);
  const hunks = (fileAt(look, side, path)?.hunks ?? []).filter((hunk) => {
    const { first, last } = linesOf(hunk, side);
    // Lines that were only removed show between two others, and the cursor may be on either.
    const reach = last + (hunk[side].count === 0 ? 1 : 0);
    return editor.selections.some(({ start, end }) => start.line <= reach && end.line >= first);
  });
  if (hunks.length === 0) throw new Refusal('The cursor is in no hunk.');
  return { folder, change, hunks: hunks.map(({ id }) => id) };
}

/** The goal that the argument or the active tab belongs to, else the user's pick among those that have changes. */
export async function chooseGoal(
  views: Views,
  argument: unknown,
  question: string,
): Promise<{ folder: Folder; goal: GoalResult; subject: Subject }> {
  const pointed = pointedAt(views, argument);
  const folder = await chooseFolder(views, pointed);
  async function pick(): Promise<string> {
    const items = (folder.overview?.goals ?? [])
      .filter(({ id, pull }) => pull?.state === 'open' || changesIn(folder, { kind: 'goal', id }).length > 0)
      .map((goal) => ({ label: inert(goal.title), description: goalLook(goal).label, id: goal.id }));
    if (items.length === 0) throw new NothingToDo('No goal has changed a file yet. Give one in the chat.');
    return (await answered(vscode.window.showQuickPick(items.reverse(), { placeHolder: question }))).id;
  }
  const id = pointed?.goal ?? changeIn(folder, pointed?.change ?? '')?.goal ?? (await pick());
  const goal = await folder.client.call('get_goal', { goal: id });
  return { folder, goal, subject: { folder: folder.uri.toString(), kind: 'goal', id: goal.id } };
}
