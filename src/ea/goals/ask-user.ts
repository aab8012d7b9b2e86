import { readerOf } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { Goal } from '../../changes/goals/state';
import type { PermissionQuestion } from '../../permissions/action';
import type { Asker, Ruling } from '../../permissions/gate';
import { realPath } from '../../system/paths';

/** Puts a question of Cadre's own about a goal into the inbox. No agent's mode answers it. */
export function askUser(org: Org, goal: Goal, question: PermissionQuestion, withdrawn: AbortSignal): Promise<Ruling> {
  const { gate, folder, stateDir } = org.services;
  const asker: Asker = {
    key: readerOf(org.state, org.eaOf(goal), goal.thread).key,
    place: { folder, workdir: folder, home: stateDir, resolve: realPath },
    policies: () => [{ default: 'ask', allow: [], deny: [] }],
  };
  return gate.decide(asker, question, withdrawn);
}
