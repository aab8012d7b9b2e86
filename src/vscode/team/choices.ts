import path from 'node:path';
import * as vscode from 'vscode';
import { parseTeam } from '../../config/team-file';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import { soundTeam } from '../../teams/order';
import type { RunSummary } from '../../teams/view';
import { NothingToDo, type Views } from '../commands/command';
import { chooseFolder } from '../commands/targets';
import { addressIn } from '../documents/addresses';
import type { Folder } from '../folder';
import { answered, askLine, consented, Dismissed } from '../questions';
import { stateIcon } from '../tree/state-icon';
import { inert, moment, PHASES, progressText, runSpendText } from '../wording';
import { LISTED_RUNS } from './handlers';
import { runAddress } from './protocol';
import { PLAN_SCHEME } from './schemes';
import { folderUriOf, teamFilesOf, teamsDirOf } from './team-files';

/** The file that the argument is, else the user's pick among the folder's teams. */
async function chooseTeam(views: Views, argument: unknown): Promise<{ folder: Folder; file: vscode.Uri }> {
  if (argument instanceof vscode.Uri) {
    return { folder: await chooseFolder(views, { folder: folderUriOf(argument) }), file: argument };
  }
  const folder = await chooseFolder(views, argument);
  const names = await teamFilesOf(folder);
  const items = [
    ...names.map((name) => ({ label: inert(name), iconPath: new vscode.ThemeIcon('organization'), name })),
    { label: 'New Team…', iconPath: new vscode.ThemeIcon('add'), name: undefined },
  ];
  const placeHolder = names.length > 0 ? 'Which team should run?' : 'There is no team in .cadre/teams yet.';
  const { name } = await answered(vscode.window.showQuickPick(items, { placeHolder }));
  if (name !== undefined) return { folder, file: vscode.Uri.joinPath(teamsDirOf(folder), name) };
  await vscode.commands.executeCommand('cadre.newTeam', { folder: folder.uri.toString() });
  throw new Dismissed();
}

/** A team file that is saved and has no mistake, and a goal if it needs one. `prompt` asks for that. */
export async function chooseOrder(
  views: Views,
  argument: unknown,
  prompt: string,
): Promise<{ folder: Folder; file: string; goal?: string }> {
  const { folder, file } = await chooseTeam(views, argument);
  const document = await vscode.workspace.openTextDocument(file);
  if (document.isDirty && !(await document.save())) throw new Refusal(`Cannot save ${file.fsPath}, so it did not run.`);
  const { backends } = await folder.client.call('list_backends', {});
  const checked = parseTeam(
    document.getText(),
    backends.map(({ name }) => name),
  );
  const [mistake] = checked.complaints;
  if (mistake) {
    const line = (mistake.line ?? 1) - 1;
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(line, 0, line, 0) });
  }
  const team = soundTeam(checked, path.basename(file.fsPath));
  const title = `Run ${team.name ?? path.parse(file.fsPath).name}`;
  const goal = team.tasks || team.goal?.trim() ? undefined : await askLine({ title, prompt });
  return { folder, file: file.fsPath, goal };
}

interface RunChoice {
  fits: (run: RunSummary) => boolean;
  question: string;
  none: string;
  /** The pick itself approves the run's plan. */
  isConsent?: boolean;
}

/** The run that the argument names, or whose plan it is; else the user's pick among those that fit. */
export async function chooseRun(
  views: Views,
  argument: unknown,
  { fits, question, none, isConsent }: RunChoice,
): Promise<{ folder: Folder; run: string }> {
  const isPlan = argument instanceof vscode.Uri && argument.scheme === PLAN_SCHEME;
  const pointed = runAddress.safeParse(isPlan ? addressIn(argument) : argument).data;
  const folder = await chooseFolder(views, pointed ?? argument);
  if (pointed) return { folder, run: pointed.run };
  const { runs } = await folder.client.call('list_runs', { limit: LISTED_RUNS });
  const items = runs.filter(fits).map((run) => ({
    label: inert(run.name),
    description: [PHASES[run.phase].label, progressText(run), runSpendText(run), moment(run.startedAt)]
      .filter(Boolean)
      .join(' · '),
    detail: run.goal && inert(oneLine(run.goal, 200)),
    iconPath: stateIcon(PHASES[run.phase]),
    run: run.id,
  }));
  if (items.length === 0) throw new NothingToDo(none);
  const options = { placeHolder: question, matchOnDescription: true, matchOnDetail: true };
  const ask = () => vscode.window.showQuickPick(items, options);
  return { folder, run: (await (isConsent ? consented(ask) : answered(ask()))).run };
}
