import path from 'node:path';
import type { Change } from '../changes/state';
import type { Isolation } from '../config/landing';
import { Refusal } from '../operations/refusal';
import { oneLine } from '../system/excerpt';
import { isInside } from '../system/paths';
import type { Org } from './org';
import type { AgentRecord } from './state';

interface Wish {
  name: string;
  task: string;
  /** Where it would work without a worktree. */
  cwd: string;
  /** The user may type into it, and nothing tells when that work is finished. */
  isTerminal: boolean;
  isolation: Isolation | undefined;
  after: AgentRecord[];
}

/** Where a new worker works. `notes` say what the user would not expect of that. */
export async function isolate(
  org: Org,
  parent: AgentRecord,
  { name, task, cwd, isTerminal, isolation, after }: Wish,
): Promise<{ workdir: string; change?: Change; notes: string[] }> {
  const { changes, services } = org;
  const usual = isTerminal ? 'none' : services.settings.current.landing.isolation;
  const isAsked = isolation === 'worktree' || after.length > 0;
  if (isolation === 'none' && isAsked) throw new Refusal('"builds_on" needs a worktree. Leave "isolation" out.');
  if (!isAsked && (isolation ?? usual) === 'none') return { workdir: cwd, notes: [] };

  const above = org.member(parent).workplace;
  const root = await rootFor(org, above, cwd);
  if (typeof root === 'string') {
    if (isAsked) throw new Refusal(`"${name}" cannot have a worktree: ${root}.`);
    return {
      workdir: cwd,
      notes: [`It has no worktree, since ${root}. It changes ${cwd} itself, and nothing verifies that.`],
    };
  }
  const origin = { title: oneLine(task, 72), agent: name, ea: parent.ea, parent: above?.id };
  const dependencies = after.flatMap((agent) => org.member(agent).change ?? []);
  const unfit = dependencies.find(
    ({ parent: target, status }) => target !== above?.id || status === 'working' || status === 'returned',
  );
  if (unfit)
    throw new Refusal(
      `"${name}" cannot build on "${unfit.agent}", which ${unfit.parent === above?.id ? 'has not finished' : 'works for another agent'}.`,
    );
  const { workspace, notes } = await changes.open(origin, { after: dependencies });
  return {
    workdir: path.join(workspace.worktree.root, path.relative(root.path, cwd)),
    change: workspace.change,
    notes,
  };
}

/** The root of the checkout that `cwd` is in, which a worktree stands in for. Else why there can be none. */
export async function rootFor(
  { changes }: Org,
  above: Change | undefined,
  cwd: string,
): Promise<{ path: string } | string> {
  const repository = await changes.repository();
  if (typeof repository === 'string') return repository;
  const root = [...(above ? [changes.rootOf(above)] : []), repository.root].find((each) => isInside(each, cwd));
  return root === undefined ? `${cwd} is outside the repository` : { path: root };
}
