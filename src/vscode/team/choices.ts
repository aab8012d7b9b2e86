import * as vscode from 'vscode';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import type { RunSummary } from '../../team/view';
import { answered, chooseFolder, Dismissed, type Views } from '../commands/targets';
import type { Folder } from '../folder';
import { stateIcon } from '../tree/state-icon';
import { inert, moment, PHASES, progressText, runSpendText } from '../wording';
import { addressIn, PLAN_SCHEME } from './addresses';
import { LISTED_RUNS } from './handlers';
import { runAddress } from './protocol';
import { folderUriOf, teamFilesOf, teamsDirOf } from './team-files';

/** The file that the argument is, else the user's pick among the folder's teams. */
export async function chooseTeam(views: Views, argument: unknown): Promise<{ folder: Folder; file: vscode.Uri }> {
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

/** The run that the argument names, or whose plan it is; else the user's pick among those that fit. */
export async function chooseRun(
  views: Views,
  argument: unknown,
  { fits, question, none }: { fits: (run: RunSummary) => boolean; question: string; none: string },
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
  if (items.length === 0) throw new Refusal(none);
  const options = { placeHolder: question, matchOnDescription: true, matchOnDetail: true };
  return { folder, run: (await answered(vscode.window.showQuickPick(items, options))).run };
}
