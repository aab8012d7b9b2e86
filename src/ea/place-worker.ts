import { goalForWorkOf } from '../agents/goal-of';
import type { Org } from '../agents/org';
import type { AgentRecord } from '../agents/state';
import type { Backend } from '../backends/contract';
import type { Goal } from '../changes/goals/state';
import { isClosed, type Change } from '../changes/state';
import type { Isolation } from '../config/landing';
import { whyNoRemote, type RunOn } from '../config/remote';
import { Refusal } from '../operations/refusal';
import { isolate, type Place } from '../tasks/isolate';

interface Wish {
  name: string;
  task: string;
  backend: Backend;
  /** Where it would work without a worktree. */
  cwd: string;
  isolation: Isolation | undefined;
  runOn: RunOn | undefined;
  /** The workers whose changes it builds on. */
  after: AgentRecord[];
  /** The agent that starts it. Absent for a person or an outside client. */
  asker: AgentRecord | undefined;
  /** It is one of several attempts. `goal` is that of those that were placed before it. */
  rival?: Change['rival'];
  goal?: Goal;
  /** What a new goal is named after. */
  goalName: string;
}

export interface Placement extends Place {
  goal: Goal;
  runOn?: 'remote';
}

/** Decides which goal a new worker is for, where it runs, whether it gets a worktree, and what that starts from. */
export async function placeWorker(
  org: Pick<Org, 'changes' | 'services' | 'member' | 'state'>,
  parent: AgentRecord,
  { name, task, backend, cwd, isolation, runOn, after, asker, rival, goalName, goal: shared }: Wish,
  signal: AbortSignal,
): Promise<Placement> {
  const settings = org.services.settings.current;
  // The user may type into a terminal agent, and Cadre cannot tell when that work is finished.
  const usual = backend.typesInto ? 'none' : settings.landing.isolation;
  const isRemote = (runOn ?? (backend.typesInto || isolation === 'none' ? 'local' : settings.agent.runOn)) === 'remote';
  const lack = isRemote && (backend.typesInto ? 'It is a terminal agent.' : whyNoRemote(settings.remote));
  if (lack) throw new Refusal(`"${name}" cannot run on a runner. ${lack}`);
  const need = rival ? 'best_of' : after.length > 0 ? 'builds_on' : isRemote && 'run_on: remote';
  if (isolation === 'none' && need) throw new Refusal(`"${need}" needs a worktree. Leave "isolation" out.`);
  const isRequired = isolation === 'worktree' || need !== false;

  const above = org.member(parent).workplace?.id;
  const dependencies = after.flatMap((agent) => org.member(agent).change ?? []);
  const unfit = dependencies.find(
    ({ parent: target, status }) => target !== above || status === 'working' || status === 'returned',
  );
  if (unfit) {
    const cause = unfit.parent === above ? 'has not finished' : 'works for another agent';
    throw new Refusal(`"${name}" cannot build on "${unfit.agent}", which ${cause}.`);
  }
  const { goals } = org.changes;
  const goal =
    shared ??
    (asker
      ? await goalForWorkOf(org, asker, task)
      : (goals.find(dependencies.find((change) => !isClosed(change))?.goal) ??
        goals.ask(goals.open(goalName, { ea: parent.ea }), task)));
  if (!isRequired && (isolation ?? usual) === 'none') return { workdir: cwd, notes: [], goal };
  const origin = {
    title: task,
    agent: name,
    ea: parent.ea,
    goal: goal.id,
    parent: above,
    byCommand: backend.runsCommand,
    rival,
  };
  const place = await isolate(org.changes, { origin, cwd, isRequired, after: dependencies }, signal);
  return { ...place, goal, runOn: isRemote ? 'remote' : undefined };
}
