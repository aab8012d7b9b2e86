import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { z } from 'zod';
import type { GoalView } from '../../ea/goals/view';
import { spentText } from '../../ea/goals/wording';
import { Refusal } from '../../operations/refusal';
import type { Folder } from '../folder';
import { answered } from '../questions';
import { CHAT_THREAD, isChatThread } from '../shown-agents';
import { goalLook, inert, timeOfDay } from '../wording';
import { NothingToDo, type Command, type Views } from './command';
import { chooseFolder, currentEa } from './targets';

const goalNode = z.object({ kind: z.literal('goal'), id: z.string() });

export const newGoal: Command = async (views, argument) => {
  const { folder, agent: root, name } = await currentEa(views, argument);
  const isBlank = (agent: typeof root): boolean => agent.parent === root.key && !agent.used && isChatThread(agent);
  const blank = [...folder.agents.values()].find((agent) => isBlank(agent) && agent.backend === root.backend);
  const key =
    blank?.key ?? (await folder.client.call('open_thread', { name, thread: CHAT_THREAD + randomUUID() })).agent;
  await folder.shows(key);
  await views.chats.open(folder, key);
};

/** With no goal as its argument, it lets the user search all that were ever asked for. */
export const openGoal: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const id = goalNode.safeParse(argument).data?.id;
  const known = folder.overview?.goals.find((goal) => goal.id === id);
  await show(
    views,
    folder,
    known ?? (await (id === undefined ? pickGoal(folder) : folder.client.call('get_goal', { goal: id }))),
  );
};

export const resumeGoal: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  await folder.client.call('resume_goal', { goal: goalNode.safeParse(argument).data?.id });
};

async function pickGoal(folder: Folder): Promise<GoalView> {
  const { goals } = await folder.client.call('list_goals', { all: true });
  if (goals.length === 0) throw new NothingToDo('There is no goal yet.');
  const items = goals.map((goal) => {
    const { icon, label } = goalLook(goal);
    const description = [label, timeOfDay(goal.at), spentText(goal)].filter(Boolean).join(' · ');
    return { label: `$(${icon}) ${inert(goal.title)}`, description, goal };
  });
  return (
    await answered(vscode.window.showQuickPick(items, { placeHolder: 'Search your goals', matchOnDescription: true }))
  ).goal;
}

async function show(
  { chats, teams }: Views,
  folder: Folder,
  { run, agent }: Pick<GoalView, 'run' | 'agent'>,
): Promise<void> {
  if (agent !== undefined && folder.agents.has(agent)) await chats.open(folder, agent);
  else if (run !== undefined) await teams.runs.open(folder, run);
  else throw new Refusal('The worker of that goal was dismissed, and its chat with it.');
}
