import type { Team, TeamAgent, TeamTask } from '../config/team';
import { headAndTail, oneLine } from '../system/excerpt';
import { resultKey, type SharedMemory } from './memory';
import type { RunState } from './state';
import type { MemoryEntry } from './view';

/** What all results together may take of the coordinator's context. */
const ANSWER_BUDGET = 200_000;
const INTERRUPTED =
  '## This task was interrupted\n\nAn earlier attempt may have done part of it. Check what is done before you go on.';

/** At a first attempt with no goal and no dependency it is the description alone, so a program gets exactly that. */
export function taskPrompt(
  { description, dependsOn = [] }: TeamTask,
  goal: string | undefined,
  memory: SharedMemory,
  { wasCutOff, feedback }: { wasCutOff: boolean; feedback: string | undefined },
): string {
  const parts = [description];
  if (goal) parts.push(`## The goal that this task is part of\n\n${goal}`);
  for (const id of new Set(dependsOn))
    parts.push(`## Output of the task "${id}"\n\n${memory.get(resultKey(id))?.value ?? ''}`);
  if (wasCutOff) parts.push(INTERRUPTED);
  if (feedback !== undefined) parts.push(`## You have worked on this task already\n\n${feedback}`);
  return parts.join('\n\n');
}

export function planningPrompt(
  goal: string,
  { agents, isolation, reviewer }: Team,
  about: (agent: TeamAgent) => string,
): string {
  const role = ({ name }: TeamAgent): string =>
    name === reviewer ? ' It reviews every change unasked, so it needs no task.' : '';
  return `Plan the tasks that take a team of agents to this goal. Do none of the work yourself, and start no agent.

## Goal

${goal}

## Team

${agents.map((agent) => `- ${JSON.stringify(agent.name)}: ${about(agent)}${role(agent)}`).join('\n')}

## Your answer

Answer with one JSON array and nothing else:

[{"id": "short-name", "description": "…", "assignee": "a name from the team", "dependsOn": ["another id"]}]

- A member sees only the goal, its task's description, and the output of the tasks that it directly depends on.
- Tasks run side by side ${isolation === 'worktree' ? 'in worktrees of their own' : 'in one working tree'} unless one depends on the other. Add a dependency only where a task needs another's result or changes the same files.
- Use as few tasks as the goal needs. A task may also have "priority": "low", "high" or "critical".`;
}

/** It repeats the request, since a coordinator that is a process remembers nothing. */
export function repairPrompt(request: string, answer: string, flaws: string[]): string {
  return `${request}

## Your last answer was not a valid plan

${headAndTail(answer, 20_000)}

${flaws.map((flaw) => `- ${flaw}`).join('\n')}

Answer with the whole plan, corrected.`;
}

export function answerPrompt(goal: string, { tasks }: RunState, memory: SharedMemory): string {
  const notes = memory.list().filter(({ key }) => !key.startsWith('task:'));
  const share = Math.max(200, Math.floor(ANSWER_BUDGET / (tasks.size + notes.length)));
  const outcomes = [...tasks.values()].map(({ task, status, error }) => {
    const said = memory.get(resultKey(task.id))?.value ?? error ?? '';
    return `## Task "${task.id}": ${status}\n\n${oneLine(task.description, 300)}\n\n${headAndTail(said, share)}`;
  });
  const note = ({ key, author, value }: MemoryEntry): string =>
    `## Shared memory "${key}", by ${author}\n\n${headAndTail(value, share)}`;
  const request =
    "Write the final answer to this goal for the user, from the team's results below. Say plainly what failed or was left undone. Do no further work.";
  return [request, `## Goal\n\n${goal}`, ...outcomes, ...notes.map(note)].join('\n\n');
}
