import type { Org } from '../agents/org';
import type { AgentRecord } from '../agents/state';
import type { Backend } from '../backends/contract';
import type { Isolation } from '../config/landing';
import { Refusal } from '../operations/refusal';
import { isolate, type Place } from '../tasks/isolate';

interface Wish {
  name: string;
  task: string;
  backend: Backend;
  /** Where it would work without a worktree. */
  cwd: string;
  isolation: Isolation | undefined;
  /** The workers whose changes it builds on. */
  after: AgentRecord[];
}

/** Decides whether a new worker gets a worktree, and what that starts from. */
export async function placeWorker(
  org: Pick<Org, 'changes' | 'services' | 'member'>,
  parent: AgentRecord,
  { name, task, backend, cwd, isolation, after }: Wish,
  signal: AbortSignal,
): Promise<Place> {
  // The user may type into a terminal agent, and nothing tells when that work is finished.
  const usual = backend.typesInto ? 'none' : org.services.settings.current.landing.isolation;
  const isRequired = isolation === 'worktree' || after.length > 0;
  if (isolation === 'none' && isRequired) throw new Refusal('"builds_on" needs a worktree. Leave "isolation" out.');
  if (!isRequired && (isolation ?? usual) === 'none') return { workdir: cwd, notes: [] };

  const above = org.member(parent).workplace?.id;
  const dependencies = after.flatMap((agent) => org.member(agent).change ?? []);
  const unfit = dependencies.find(
    ({ parent: target, status }) => target !== above || status === 'working' || status === 'returned',
  );
  if (unfit) {
    const cause = unfit.parent === above ? 'has not finished' : 'works for another agent';
    throw new Refusal(`"${name}" cannot build on "${unfit.agent}", which ${cause}.`);
  }
  const origin = { title: task, agent: name, ea: parent.ea, parent: above, byCommand: backend.runsCommand };
  return isolate(org.changes, { origin, cwd, isRequired, after: dependencies }, signal);
}
