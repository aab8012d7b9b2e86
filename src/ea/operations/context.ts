import { z } from 'zod';
import type { EaState } from '../../agents/ea-state';
import type { Org } from '../../agents/org';
import type { Scope } from '../../agents/scope';
import type { Goal } from '../../changes/goals/state';
import { hasLost } from '../../changes/opinions/state';
import { isClosed, type Change } from '../../changes/state';
import { MOST_ATTEMPTS } from '../../config/landing';
import { boundedText } from '../../config/limits';
import type { Snapshots } from '../../execution/snapshots';
import { operationsOn, type CallContext } from '../../operations/operation';
import { Refusal } from '../../operations/refusal';
import { didYouMean } from '../../system/suggest';
import type { Runs } from '../../teams/runs';
import type { GoalWork } from '../goals/goal-work';
import type { GoalWatch } from '../goals/watch';
import type { Landings } from '../landings';
import type { PullRequests } from '../pulls/pull-requests';
import type { WorktreeCleaner } from '../worktree-cleaner';

export interface EaContext extends CallContext {
  org: Org;
  scope: Scope;
  landings: Landings;
  goals: GoalWork;
  goalWatch: GoalWatch;
  pulls: PullRequests;
  runs: Pick<Runs, 'all' | 'has'>;
  cleaner: Pick<WorktreeCleaner, 'sweep'>;
  snapshots: Pick<Snapshots, 'add'>;
}

export const operation = operationsOn<EaContext>();

export const agentName = z.string().describe('The name of an agent; "ea" is the executive assistant.');

export const workerName = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, 'use 1 to 64 letters, digits, "_" or "-", starting with a letter or a digit');

export const prose = boundedText.refine((text) => text.trim() !== '', 'it cannot be blank');

/** Some models write every argument as a string. */
export function numeric(schema: z.ZodNumber): z.ZodType<number, number | string> {
  return z.preprocess(
    (value: number | string) => (/^\d+(\.\d+)?$/.test(String(value)) ? Number(value) : value),
    schema,
  );
}

export const id = numeric(z.int().min(0));

export function projectName({ projects }: EaState, project: number): string {
  const name = projects.get(project);
  if (name !== undefined) return name;
  const open = [...projects].map(([each, title]) => `${each} (${title})`).join(', ');
  throw new Refusal(`There is no open project ${project}. ${open ? `Projects: ${open}.` : 'add_project opens one.'}`);
}

export const bestOf = z.array(z.string().min(1)).min(2, 'name at least two backends').max(MOST_ATTEMPTS);

export const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);

export const goalId = z.string().describe("A goal's id or branch, or the id of one of its runs.");

export function goalNamed({ changes: { goals } }: Pick<Org, 'changes'>, name: string): Goal | undefined {
  return goals.find(name.replace(/^cadre[\w-]*\/goal\//, '')) ?? goals.ofRun(name);
}

export function findGoal(org: Pick<Org, 'changes'>, name: string): Goal {
  const goal = goalNamed(org, name);
  if (goal) return goal;
  const ids = org.changes.goals.all.map(({ id }) => id);
  throw new Refusal(`There is no goal "${name}".${didYouMean(name, ids) || ' "cadre status" lists them.'}`);
}

export const changeId = z.string().describe("A change's id or branch, or the name of its author or task.");

export function findChange({ changes }: Pick<Org, 'changes'>, name: string): Change {
  const byId = changes.state.changes.get(name.replace(/^cadre[\w-]*\//, ''));
  if (byId && byId.copyOf === undefined) return byId;
  const named = changes.all.filter(({ agent, task }) => agent === name || task === name);
  const open = named.filter((change) => !isClosed(change));
  if (open.length > 1)
    throw new Refusal(`"${name}" has several changes. Name one: ${open.map((change) => change.id).join(', ')}.`);
  const found = open[0] ?? named.findLast((change) => !hasLost(change)) ?? named.at(-1);
  if (found) return found;
  const ids = [...changes.all, ...changes.goals.all].map((each) => each.id);
  throw new Refusal(`There is no change "${name}".${didYouMean(name, ids)}`);
}

/** Reviewing a change whose landing was undone reopens it. */
export async function openChange({ org, landings }: EaContext, name: string): Promise<Change> {
  const change = findChange(org, name);
  await landings.reopen(change);
  if (isClosed(change)) throw new Refusal(`${change.id} is no longer under review: it is ${change.status}.`);
  return change;
}

export async function tellAuthor({ org }: EaContext, change: Change, text: string): Promise<void> {
  const author = org.authorOf(change);
  await author?.record({ kind: 'noted', key: author.agent.key, text });
}
