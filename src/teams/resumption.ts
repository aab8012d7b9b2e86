import { z } from 'zod';
import { readerOf } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import { operation } from './context';
import type { Runs } from './runs';
import type { RunState } from './state';

/** Agents by key, and runs by id. */
export interface Work {
  agents: number[];
  runs: string[];
}

/** What a closed or crashed controller left. A run counts until it is cleared from the tree. */
export function interruptedWork(org: Pick<Org, 'agents'>, runs: Runs): Work {
  const inTree = new Set(org.agents.map(({ run }) => run));
  return {
    agents: org.agents.filter(({ hold }) => hold?.kind === 'interrupted').map(({ key }) => key),
    runs: runs.all.filter(({ id, phase }) => phase === 'interrupted' && inTree.has(id)).map(({ id }) => id),
  };
}

/** Goes on with whatever of `work` is interrupted. */
export function resumeWork(
  org: Pick<Org, 'agents' | 'record' | 'services' | 'state' | 'whilePaused'>,
  runs: Runs,
  work: Work,
): Promise<void> {
  return org.whilePaused(async () => {
    for (const id of work.runs)
      await resumeRun(org, runs, id, ({ phase }) => phase === 'interrupted').catch((error: unknown) =>
        org.services.onError(error),
      );
    const held = org.agents.filter(({ key, hold }) => work.agents.includes(key) && hold?.kind === 'interrupted');
    await Promise.all(held.map(({ key }) => org.record({ kind: 'released', key })));
  });
}

export async function resumeRun(
  org: Pick<Org, 'record' | 'state'>,
  runs: Runs,
  id: string,
  isDue: (state: RunState) => boolean,
): Promise<void> {
  const run = await runs.open(id);
  if (!isDue(run.state)) return;
  await run.resume();
  // Its owner need not hear of an interruption that is over.
  const { order } = run.state;
  const owner = org.state.agents.get(order.owner);
  if (!owner) return;
  const { key, mailbox } = readerOf(org.state, owner, order.thread);
  const news = mailbox.findLast(
    ({ mail: { from }, stage }) => stage === 'waiting' && from.kind === 'run' && from.id === id,
  );
  if (news) await org.record({ kind: 'withdrawn', key, id: news.mail.id });
}

export const resumeInterrupted = operation({
  name: 'resume_interrupted',
  description: 'Go on with every agent and run that was at work when Cadre was last closed.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({}),
  async run(_input, { org, runs }) {
    const work = interruptedWork(org, runs);
    await resumeWork(org, runs, work);
    return work;
  },
});
