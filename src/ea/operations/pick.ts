import { z } from 'zod';
import { changeViewOf } from '../../changes/describe';
import { rivalsOf } from '../../changes/opinions/state';
import { verdictText } from '../../changes/wording';
import { Refusal } from '../../operations/refusal';
import { estimateFor } from '../../tasks/opinions/estimate';
import { bestOf, changeId, findChange, goalNamed, operation } from './context';

export const listAttempts = operation({
  name: 'list_attempts',
  description: 'List the attempts that have competed with a change, or at any task of a goal.',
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
  description:
    'Make this the attempt that counts for its task, in place of the one that was chosen. It is then verified and reviewed as any change.',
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

export const estimateAttempts = operation({
  name: 'estimate_attempts',
  description: 'Say what one task on each of these backends is likely to cost, if earlier tasks in this folder tell.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ best_of: bestOf }),
  run: ({ best_of: backends }, { org }) => ({ estimate: estimateFor(org, backends) }),
});
