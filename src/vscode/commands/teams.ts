import path from 'node:path';
import * as vscode from 'vscode';
import { z } from 'zod';
import { parseTeam } from '../../config/team-file';
import { Refusal } from '../../operations/refusal';
import { soundTeam } from '../../team/order';
import type { RunSummary } from '../../team/view';
import { allNeeds, subjectOf } from '../attention';
import type { Folder } from '../folder';
import { chooseRun, chooseTeam } from '../team/choices';
import { browseMemory } from '../team/memory';
import { starterTeam } from '../team/starter';
import { teamFilesOf, teamsDirOf } from '../team/team-files';
import { isActive, isResumable } from '../wording';
import { answered, chooseFolder, type Command, type Views } from './targets';

const PLANS = {
  fits: ({ phase }: RunSummary) => phase === 'approval' || phase === 'planned',
  question: 'Which plan?',
  none: 'No run has a plan that waits.',
};

async function start(views: Views, argument: unknown, planOnly: boolean): Promise<void> {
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
  const goal =
    team.tasks || team.goal?.trim() ? undefined : await askForGoal(team.name ?? path.parse(file.fsPath).name);
  const planning = planOnly ? { plan_only: true } : { approve_plan: true };
  const { run_id } = await folder.client.call('run_team', { file: file.fsPath, goal, ...planning });
  views.teams.runs.open(folder, run_id);
}

function askForGoal(team: string): Promise<string> {
  return answered(
    vscode.window.showInputBox({
      title: `Run ${team}`,
      prompt: 'Its goal. You see the plan before any task starts',
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() === '' ? 'Say what the team should achieve.' : undefined),
    }),
  );
}

export const runTeam: Command = (views, argument) => start(views, argument, false);

export const planTeam: Command = (views, argument) => start(views, argument, true);

export const newTeam: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const taken = (await teamFilesOf(folder)).map((file) => path.parse(file).name.toLowerCase());
  const validateInput = (text: string): string | undefined => {
    if (!/^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u.test(text)) return 'Use letters, digits, dots, dashes and underscores.';
    return taken.includes(text.toLowerCase()) ? 'A team has that name.' : undefined;
  };
  const box = { title: 'New team', prompt: 'Its name', placeHolder: 'build-and-review', ignoreFocusOut: true };
  const name = await answered(vscode.window.showInputBox({ ...box, validateInput }));
  const { backends } = await folder.client.call('list_backends', {});
  const ready = backends.filter((backend) => backend.available && backend.installed).map((backend) => backend.name);
  const preferred = ready.filter((backend) => backend === folder.ea()?.backend);
  const file = vscode.Uri.joinPath(teamsDirOf(folder), `${name}.yaml`);
  await vscode.workspace.fs.writeFile(file, Buffer.from(starterTeam(name, [...new Set([...preferred, ...ready])])));
  await vscode.window.showTextDocument(file, { preview: false });
};

export const openRun: Command = async (views, argument) => {
  const choice = { fits: () => true, question: 'Which run?', none: 'No team has run in this folder yet.' };
  const { folder, run } = await chooseRun(views, argument, choice);
  views.teams.runs.open(folder, run);
};

export const cancelRun: Command = async (views, argument) => {
  const choice = { fits: isActive, question: 'Which run should be cancelled?', none: 'No team is running.' };
  const { folder, run } = await chooseRun(views, argument, choice);
  await folder.client.call('cancel_run', { run_id: run });
};

export const resumeRun: Command = async (views, argument) => {
  const choice = { fits: isResumable, question: 'Which run should go on?', none: 'No run is unfinished.' };
  const { folder, run } = await chooseRun(views, argument, choice);
  await folder.client.call('resume_run', { run_id: run });
  views.teams.runs.open(folder, run);
};

export const clearRun: Command = async (views, argument) => {
  const choice = { fits: (run: RunSummary) => !isActive(run), question: 'Which run?', none: 'No run has ended.' };
  const { folder, run } = await chooseRun(views, argument, choice);
  const members = [...folder.agents.values()].filter((agent) => agent.run === run && agent.killed);
  await Promise.all(members.map(({ key }) => folder.client.call('dismiss_agents', { name: `#${key}` })));
};

export const editPlan: Command = async (views, argument) => {
  const { folder, run } = await chooseRun(views, argument, PLANS);
  await views.teams.plans.edit(
    folder,
    run,
    z.object({ column: z.enum(vscode.ViewColumn) }).safeParse(argument).data?.column,
  );
};

export const approvePlan: Command = async (views, argument) => {
  const { plans, runs } = views.teams;
  const { folder, run } = await chooseRun(views, argument, { ...PLANS, fits: ({ phase }) => phase === 'approval' });
  await folder.client.call('approve_plan', { run_id: run, text: await editsToRun(views, folder, run, argument) });
  await plans.close(run);
  runs.open(folder, run);
};

/** Absent for the plan as it was made. The run view shows that one, so from there the user is asked. */
async function editsToRun(views: Views, folder: Folder, run: string, argument: unknown): Promise<string | undefined> {
  const { text, edited } = await views.teams.plans.current(folder, run);
  if (!edited) return undefined;
  if (argument instanceof vscode.Uri) return text;
  const choices = ['Run the Edited Plan', 'Run the Original'];
  const question = vscode.window.showInformationMessage('You have edited this plan.', { modal: true }, ...choices);
  return (await answered(question)) === choices[0] ? text : undefined;
}

/** Runs what was only planned. An edited plan is another team, so it gets a run of its own. */
export const runPlan: Command = async (views, argument) => {
  const { plans, runs } = views.teams;
  const { folder, run } = await chooseRun(views, argument, { ...PLANS, fits: ({ phase }) => phase === 'planned' });
  const edits = await editsToRun(views, folder, run, argument);
  const { run_id } = await (edits === undefined
    ? folder.client.call('resume_run', { run_id: run })
    : folder.client.call('run_team', { team: soundTeam(parseTeam(edits), 'plan'), approve_plan: true }));
  await plans.close(run);
  runs.open(folder, run_id);
};

export const savePlan: Command = async (views, argument) => {
  const { folder, run } = await chooseRun(views, argument, PLANS);
  const { name, text } = await views.teams.plans.current(folder, run);
  const defaultUri = vscode.Uri.joinPath(teamsDirOf(folder), `${name.replace(/[^\p{L}\p{N}._-]+/gu, '-')}-plan.yaml`);
  const file = await answered(vscode.window.showSaveDialog({ defaultUri, title: 'Save the plan as a team file' }));
  await vscode.workspace.fs.writeFile(file, Buffer.from(text));
  await vscode.window.showTextDocument(file, { preview: false });
};

export const editMemory: Command = async (views, argument) =>
  browseMemory({ folder: await chooseFolder(views, argument) });

export const showNeeds: Command = async ({ folders, chats, teams }) => {
  const items = allNeeds(folders).map((need) => ({ label: subjectOf(need), description: need.summary, need }));
  if (items.length === 0) {
    void vscode.window.showInformationMessage('Nothing needs you.');
    return;
  }
  const only = items.length === 1 ? items[0] : undefined;
  const { need } = only ?? (await answered(vscode.window.showQuickPick(items, { placeHolder: 'What needs you' })));
  if (need.kind === 'plan') teams.runs.open(need.folder, need.run.id);
  else if (need.kind !== 'change') chats.open(need.folder, need.agent.key);
  else {
    await vscode.commands.executeCommand('cadre.changes.focus');
    if (need.review !== undefined)
      await vscode.commands.executeCommand('cadre.reviewChange', {
        folder: need.folder.uri.toString(),
        change: need.review,
      });
  }
};
