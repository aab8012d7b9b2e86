import { z } from 'zod';
import type { Org } from '../agents/org';
import type { Scope } from '../agents/scope';
import { operationsOn, type CallContext } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import type { Run } from './run';
import type { Runs } from './runs';

export type TeamContext = CallContext & { org: Org; runs: Runs; scope: Scope };

export const operation = operationsOn<TeamContext>();

export const runId = z.string().describe('What run_team returned.');

/** To an agent, another EA's run does not exist. */
export function openRun(id: string, { runs, scope }: TeamContext): Promise<Run> {
  if (scope.self && !runs.all.some((run) => run.id === id && run.ea === scope.eaState.id))
    throw new Refusal(`There is no run "${id}".`);
  return runs.open(id);
}
