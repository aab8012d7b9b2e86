import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { agentWithKey } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import type { Team } from '../config/team';
import { Refusal } from '../operations/refusal';
import { teamFromFile, teamFromValue } from './order';
import { requireTeamPermissions } from './permissions';
import type { Run } from './run';
import { revisedTeam } from './state';

/** Brings a run up to date with its team file, before a person tries again. If the file is gone, the run stays as it is. */
export async function followTeamFile(run: Run, org: Org, signal: AbortSignal): Promise<void> {
  const { state } = run;
  const { file, team: ordered, isIsolatedByDefault, startedBy, owner } = state.order;
  const hasSomethingToRetry = ['running', 'failed', 'cancelled', 'interrupted'].includes(state.phase);
  if (!hasSomethingToRetry || file === undefined || !fs.existsSync(file)) return;
  const written = await teamFromFile(file, org.services.folder, org.backends.names);
  const team: Team = isIsolatedByDefault ? { isolation: 'worktree', ...written } : written;
  if (isSame(team, ordered)) return;
  const revised = teamFromValue(revisedTeam(state, team), org.backends.names);
  if (startedBy !== 'person') await requireTeamPermissions(org.member(agentWithKey(org.state, owner)), revised, signal);
  if (run.active && !isSame(structureOf(revised), structureOf(state.team))) {
    throw new Refusal(
      `The agents or the task graph in ${file} have changed, and run ${run.id} is still going with the old ones. Retry when it has ended, or cancel it and then resume it.`,
    );
  }
  await run.ledger.record({ kind: 'revised', team });
}

/** The parts of a team that cannot change while a run is going. */
function structureOf({ agents, defaultModel, coordinator, isolation, tasks }: Team): object {
  const graph = tasks?.map(({ id, assignee, bestOf, dependsOn }) => ({ id, assignee, bestOf, dependsOn }));
  return { agents, defaultModel, coordinator, isolation, graph };
}

/** As they would be stored, where a key that is `undefined` is absent. */
function isSame(a: object, b: object): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}
