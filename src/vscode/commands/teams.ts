import path from 'node:path';
import * as vscode from 'vscode';
import { z } from 'zod';
import { parseTeam } from '../../config/team-file';
import { soundTeam } from '../../teams/order';
import type { RunSummary } from '../../teams/view';
import type { Folder } from '../folder';
import { answered, askLine, consented } from '../questions';
import { chooseOrder, chooseRun } from '../team/choices';
import { browseMemory } from '../team/memory';
import { starterTeam } from '../team/starter';
import { teamFilesOf, teamsDirOf } from '../team/team-files';
import { isActive, isResumable } from '../wording';
import type { Command, Views } from './command';
import { chooseFolder } from './targets';

const PLANS = {
  fits: ({ phase }: RunSummary) => phase === 'approval' || phase === 'planned',
  question: 'Which plan?',
  none: 'No run has a plan that waits.',
};

async function start(views: Views, argument: unknown, planOnly: boolean): Promise<void> {
  const { folder, file, goal } = await chooseOrder(
    views,
    argument,
    "The team's goal. You see the plan before any task starts",
  );
  const planning = planOnly ? { plan_only: true } : { approve_plan: true };
  const { run_id } = await folder.client.call('run_team', { file, goal, ...planning });
  await views.teams.runs.open(folder, run_id);
}

export const runTeam: Command = (views, argument) => start(views, argument, false);

export const planTeam: Command = (views, argument) => start(views, argument, true);

export const newTeam: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const taken = (await teamFilesOf(folder)).map((file) => path.parse(file).name.toLowerCase());
  const name = await askLine({ title: 'New team', prompt: 'Its name', placeHolder: 'build-and-review' }, (text) => {
    if (!/^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u.test(text)) return 'Use letters, digits, dots, dashes and underscores.';
    return taken.includes(text.toLowerCase()) ? 'A team has that name.' : undefined;
  });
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
  await views.teams.runs.open(folder, run);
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
  await views.teams.runs.open(folder, run);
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
  const { folder, run } = await chooseRun(views, argument, {
    ...PLANS,
    fits: ({ phase }) => phase === 'approval',
    isConsent: true,
  });
  await folder.client.call('approve_plan', { run_id: run, text: await editsToRun(views, folder, run, argument) });
  await plans.close(run);
  await runs.open(folder, run);
};

/**
 * The user's edit of the plan, or undefined to run the original. The run view shows the original, so from there the
 * user is asked which to run.
 */
async function editsToRun(views: Views, folder: Folder, run: string, argument: unknown): Promise<string | undefined> {
  const { text, edited } = await views.teams.plans.current(folder, run);
  if (!edited) return undefined;
  if (argument instanceof vscode.Uri) return text;
  const choices = ['Run the Edited Plan', 'Run the Original'];
  const ask = () => vscode.window.showInformationMessage('You have edited this plan.', { modal: true }, ...choices);
  return (await consented(ask)) === choices[0] ? text : undefined;
}

/** Runs what was only planned. An edited plan is another team, so it gets a run of its own. */
export const runPlan: Command = async (views, argument) => {
  const { plans, runs } = views.teams;
  const { folder, run } = await chooseRun(views, argument, {
    ...PLANS,
    fits: ({ phase }) => phase === 'planned',
    isConsent: true,
  });
  const edits = await editsToRun(views, folder, run, argument);
  const { run_id } = await (edits === undefined
    ? folder.client.call('resume_run', { run_id: run })
    : folder.client.call('run_team', { team: soundTeam(parseTeam(edits), 'plan'), approve_plan: true }));
  await plans.close(run);
  await runs.open(folder, run_id);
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
