import fs from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { isLive, subtree } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import { isClosed } from '../changes/state';
import { Refusal } from '../operations/refusal';
import { unlessMissing } from '../store/files';
import { operation, runId } from './context';
import type { Runs } from './runs';
import type { RunSummary } from './view';

const DAY_MS = 86_400_000;

export const pruneRuns = operation({
  name: 'prune_runs',
  description:
    "Delete old runs, with their results and their members' chats. An interrupted run is kept unless it is named.",
  for: 'people',
  input: z.strictObject({
    older_than_days: z.number().min(0).default(30).describe('Only runs that ended this long ago.'),
    run_id: runId.optional().describe('Only this run, whatever its age.'),
    dry_run: z.boolean().default(false).describe('Say what would be deleted, and delete nothing.'),
  }),
  async run({ older_than_days, run_id, dry_run }, { org, runs, scope }) {
    const latest = Date.now() - older_than_days * DAY_MS;
    // Nothing else can reach the runs of an EA that was deleted.
    const isOld = ({ ea, phase, endedAt = Infinity }: RunSummary): boolean =>
      endedAt <= latest && (!org.state.eaStates.has(ea) || (ea === scope.eaState.id && phase !== 'interrupted'));
    const pruned: string[] = [];
    const kept: { run_id: string; reason: string }[] = [];
    for (const { id } of run_id === undefined ? runs.all.filter(isOld) : [runs.summary(run_id)]) {
      const reason = await prune(id, runs, org, dry_run);
      if (reason === undefined) pruned.push(id);
      else if (run_id === undefined) kept.push({ run_id: id, reason });
      else throw new Refusal(`Run ${id} cannot be deleted: ${reason}.`);
    }
    return { pruned, kept };
  },
});

/** Gives the reason if the run must stay. It is forgotten before its files go, so that it is never seen in part. */
async function prune(id: string, runs: Runs, org: Org, dryRun: boolean): Promise<string | undefined> {
  const run = await runs.open(id);
  const agents = [...new Set(org.agents.flatMap((agent) => (agent.run === id ? subtree(org.state, agent) : [])))];
  if (run.active || agents.some(isLive)) return 'it is still going';
  if (org.changes.all.some((change) => change.run === id && !isClosed(change)))
    return 'some of its work has not landed. Land or discard that first';
  if (dryRun) return undefined;

  const { stateDir } = org.services;
  const keys = [...agents, ...run.state.members.values()].map(({ key }) => String(key));
  const changes = org.changes.all.filter(
    (change) => isClosed(change) && (change.run === id || agents.some((agent) => agent.change === change.id)),
  );
  await Promise.all([runs.forget(id), run.close(), agents.length > 0 && org.dismiss(agents)]);
  // An agent's folder is named after its `conversationKey`, if it has one.
  const names = new Set([...keys, ...changes.map((change) => change.id)]);
  const folders = await unlessMissing(fs.readdir(path.join(stateDir, 'agents')), []);
  const places = [
    path.join('runs', id),
    ...keys.map((key) => path.join('transcripts', `${key}.jsonl`)),
    ...folders.filter((name) => names.has(name) || name.startsWith(`${id}-`)).map((name) => path.join('agents', name)),
  ];
  for (const place of places) await fs.rm(path.join(stateDir, place), { recursive: true, force: true });
  return undefined;
}
