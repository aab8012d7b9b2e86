import { didYouMean } from '../system/suggest';
import { isTooLongText, TEXT_TOO_LONG } from './limits';
import { hasRemoteWork, type Team, type TeamTask } from './team';

/** A mistake that no schema can see, and where in the team it is. */
export interface Flaw {
  path: (string | number)[];
  message: string;
}

/** Suggestions cost a pass over all names, so a file that is wrong throughout gets only its first flaws. */
const MAX_FLAWS = 20;

const MAX_TASKS = 200_000;
const MAX_TEAM_AGENTS = 10_000;
/** A run's team is stored as one line of its journal. A file cannot hold this much, but a program's team can. */
const MAX_DESCRIBED_CHARACTERS = 64_000_000;

/** `backends`: the names that an agent may use. Without it, they are not checked. */
export function flawsOf(team: Team, backends?: string[]): Flaw[] {
  for (const [key, limit] of [
    ['agents', MAX_TEAM_AGENTS],
    ['tasks', MAX_TASKS],
  ] as const) {
    const count = team[key]?.length ?? 0;
    if (count > limit)
      return [{ path: [key], message: `There are ${count} ${key}, and the limit is ${limit}. Split the team.` }];
  }
  const characters = team.tasks?.reduce((sum, { description }) => sum + description.length, 0) ?? 0;
  if (characters > MAX_DESCRIBED_CHARACTERS) {
    const message = `The tasks' descriptions have ${characters} characters in all, and the limit is ${MAX_DESCRIBED_CHARACTERS}. Put long texts in files.`;
    return [{ path: ['tasks'], message }];
  }
  const flaws: Flaw[] = [];
  for (const flaw of allFlaws(team, backends)) if (flaws.push(flaw) === MAX_FLAWS) break;
  return flaws;
}

function* allFlaws(team: Team, backends?: string[]): Generator<Flaw> {
  const { agents, coordinator, tasks = [] } = team;
  for (const key of ['setup', 'verify', 'land', 'copy', 'reviewer'] as const) {
    if (team[key] === undefined || team.isolation === 'worktree') continue;
    const message = `"${key}" needs "isolation: worktree". Without it, members change the folder itself and nothing is checked or landed.`;
    yield { path: [key], message };
  }

  if (team.isolation === 'none' && hasRemoteWork(team)) {
    const message = '"runOn: remote" needs "isolation: worktree", because a runner cannot change your folder itself.';
    yield { path: ['isolation'], message };
  }

  // The schema cannot have this limit, because it also reads the teams of stored runs.
  if (isTooLongText(team.goal)) yield { path: ['goal'], message: `"goal": ${TEXT_TOO_LONG}.` };
  for (const [index, { description }] of tasks.entries()) {
    if (isTooLongText(description))
      yield { path: ['tasks', index, 'description'], message: `"tasks[${index}].description": ${TEXT_TOO_LONG}.` };
  }

  const names = new Set<string>();
  for (const [index, { name }] of agents.entries()) {
    if (names.has(name))
      yield { path: ['agents', index, 'name'], message: `Two agents are named "${name}". Rename one.` };
    names.add(name);
  }
  const roles = [
    ...agents.map((role, index) => ({ role, path: ['agents', index] })),
    { role: coordinator, path: ['coordinator'] },
  ];
  const named = roles.flatMap(({ role, path }) => [
    { backend: role?.backend, path: [...path, 'backend'] },
    ...(role?.fallback ?? []).map((backend, place) => ({ backend, path: [...path, 'fallback', place] })),
  ]);
  for (const { backend, path } of named) {
    if (!backends || typeof backend !== 'string' || backends.includes(backend)) continue;
    const hint = didYouMean(backend, backends) || ` Backends: ${backends.join(', ')}.`;
    yield { path, message: `There is no backend "${backend}".${hint}` };
  }

  yield* opinionFlaws(team, names);

  const ids = new Map<string, number>();
  for (const [index, { id }] of tasks.entries()) {
    if (ids.has(id))
      yield { path: ['tasks', index, 'id'], message: `Two tasks have the id "${id}". Give each its own.` };
    else ids.set(id, index);
  }
  for (const [index, { id, assignee, dependsOn = [] }] of tasks.entries()) {
    if (assignee !== undefined && !names.has(assignee)) {
      const message = `Task "${id}" is assigned to "${assignee}", who is not in the team.${hintAt(assignee, names)}`;
      yield { path: ['tasks', index, 'assignee'], message };
    }
    for (const [place, needed] of dependsOn.entries()) {
      if (ids.has(needed)) continue;
      const hint = didYouMean(needed, ids.keys()) || ' Add that task, or remove the dependency.';
      const message = `Task "${id}" depends on "${needed}", which does not exist.${hint}`;
      yield { path: ['tasks', index, 'dependsOn', place], message };
    }
  }
  const [first, ...rest] = cycleIn(tasks);
  if (first !== undefined) {
    const chain = [first, ...(rest.length > 12 ? [...rest.slice(0, 12), '…'] : rest), first].join(' → ');
    const message = `The tasks depend on each other in a cycle: ${chain}. Remove one of these dependencies.`;
    yield { path: ['tasks', ids.get(first) ?? 0, 'dependsOn'], message };
  }
}

function hintAt(name: string, agents: Set<string>): string {
  return didYouMean(name, agents) || ` Agents: ${[...agents].slice(0, 20).join(', ')}.`;
}

function* opinionFlaws({ reviewer, isolation, tasks = [] }: Team, names: Set<string>): Generator<Flaw> {
  function* ifUnknown(name: string | undefined, role: string, path: Flaw['path']): Generator<Flaw> {
    if (name !== undefined && !names.has(name))
      yield { path, message: `${role} "${name}", who is not in the team.${hintAt(name, names)}` };
  }
  yield* ifUnknown(reviewer, 'The reviewer is', ['reviewer']);
  for (const [index, { id, assignee, bestOf, judge }] of tasks.entries()) {
    if (judge !== undefined && !bestOf)
      yield { path: ['tasks', index, 'judge'], message: `Task "${id}" has a judge, but no "bestOf" to choose from.` };
    if (!bestOf) continue;
    const path = ['tasks', index, 'bestOf'];
    if (isolation !== 'worktree')
      yield { path, message: '"bestOf" needs "isolation: worktree", so that each attempt has its own files.' };
    if (assignee !== undefined) yield { path, message: `Task "${id}" has both "assignee" and "bestOf". Keep one.` };
    yield* ifUnknown(judge, `Task "${id}" is judged by`, ['tasks', index, 'judge']);
    for (const [place, name] of bestOf.entries()) {
      yield* ifUnknown(name, `Task "${id}" is to be tried by`, [...path, place]);
      const message = `Task "${id}" names "${name}" twice. For two attempts on one backend, define two agents.`;
      if (bestOf.indexOf(name) < place) yield { path: [...path, place], message };
    }
  }
}

/** Every task after its dependencies. Those in a cycle, or behind one, are left out. */
export function dependencyOrder<T extends Pick<TeamTask, 'id' | 'dependsOn'>>(tasks: T[]): T[] {
  if (tasks.every(({ dependsOn }) => dependsOn === undefined)) return [...tasks];
  const dependents = new Map(tasks.map(({ id }) => [id, new Array<{ task: T; waitsFor: number }>()]));
  const order: T[] = [];
  for (const task of tasks) {
    const node = { task, waitsFor: 0 };
    for (const needed of task.dependsOn ?? []) if (dependents.get(needed)?.push(node)) node.waitsFor++;
    if (node.waitsFor === 0) order.push(task);
  }
  for (const { id } of order) {
    for (const node of dependents.get(id)?.splice(0) ?? []) if (--node.waitsFor === 0) order.push(node.task);
  }
  return order;
}

/** The ids along one cycle, each depending on the next. Empty if there is none. */
function cycleIn(tasks: TeamTask[]): string[] {
  const order = dependencyOrder(tasks);
  if (order.length === tasks.length) return [];
  const ordered = new Set(order.map(({ id }) => id));
  const stuck = new Map(tasks.filter(({ id }) => !ordered.has(id)).map((task) => [task.id, task]));
  const walked = new Set<string>();
  let [id] = stuck.keys();
  while (id !== undefined && !walked.has(id)) {
    walked.add(id);
    id = stuck.get(id)?.dependsOn?.find((needed) => stuck.has(needed));
  }
  const path = [...walked];
  return id === undefined ? [] : path.slice(path.indexOf(id));
}
