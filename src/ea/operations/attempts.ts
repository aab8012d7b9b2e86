import { z } from 'zod';
import { isEa } from '../../agents/hierarchy';
import { changeViewOf } from '../../changes/describe';
import { rivalsOf } from '../../changes/opinions/state';
import { verdictText } from '../../changes/wording';
import { Refusal } from '../../operations/refusal';
import { estimateFor } from '../../tasks/opinions/estimate';
import { checkLineUp } from '../best-of';
import { agentName, bestOf, changeId, findChange, goalNamed, operation } from './context';

export const listAttempts = operation({
  name: 'list_attempts',
  description: 'List the competing attempts at the task of a change, or at every task of a goal.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: z.string().describe('A goal or a change.') }),
  run({ name }, { org }) {
    const { changes } = org;
    const goal = goalNamed(org, name);
    const attempts = goal
      ? changes.goals.changesOf(goal).filter(({ rival }) => rival)
      : rivalsOf(changes.state, findChange(org, name));
    if (attempts.length === 0) throw new Refusal(`${name} was not tried by several agents.`);
    return { attempts: attempts.map((change) => changeViewOf(changes, change)) };
  },
});

export const pickAttempt = operation({
  name: 'pick_attempt',
  description: 'Take this attempt at a task in place of the chosen one, and verify it.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ change: changeId }),
  async run(input, { org, landings, goals }) {
    const change = findChange(org, input.change);
    const goal = org.changes.goals.find(change.goal);
    if (!change.rival || !goal) throw new Refusal(`${change.id} is not one of several attempts at a task.`);
    if (change.choice?.winner === change.id && change.status !== 'discarded')
      throw new Refusal(`${change.id} is the chosen attempt already.`);
    const verdict = await goals.busyWith(goal, async () => {
      await landings.pick(change);
      try {
        return await org.changes.track((signal) => landings.offer(change, signal, true));
      } finally {
        // The attempt that it replaces leaves the goal's branch, whatever becomes of this one.
        await goals.restack(goal);
      }
    });
    return { id: change.id, goal: goal.id, status: change.status, message: verdictText(change, verdict) };
  },
});

export const setBestOf = operation({
  name: 'set_best_of',
  description:
    'Have several backends try every task that an EA hands out in one chat. Returns the likely cost, if it is known.',
  for: 'people',
  input: z.strictObject({
    name: agentName,
    best_of: bestOf.optional().describe('The backends. Leave this out to give each task to one worker again.'),
    judge: z.string().optional().describe('The backend that chooses among their attempts.'),
  }),
  async run({ name, best_of: backends = [], judge }, { org, scope }) {
    const agent = scope.findLive(name);
    if (!isEa(agent)) throw new Refusal(`"${agent.name}" is a worker. Choose this in a chat with the EA.`);
    const repository = await org.changes.repository();
    if (typeof repository === 'string' && backends.length > 0)
      throw new Refusal(`Each attempt needs a worktree of its own, but ${repository}.`);
    checkLineUp(org, backends, judge);
    await org.record({ kind: 'best_of', key: agent.key, bestOf: backends, judge });
    const estimate = estimateFor(org, backends);
    if (estimate !== undefined) org.member(agent).chat.notice('info', estimate);
    return { estimate };
  },
});
