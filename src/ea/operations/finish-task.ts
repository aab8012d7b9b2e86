import { z } from 'zod';
import { isEa } from '../../agents/hierarchy';
import { Refusal } from '../../operations/refusal';
import { operation } from './context';

export const finishTask = operation({
  name: 'finish_task',
  description:
    'Say how your task ends, then end your turn with your report. If you are blocked, none of your work lands, and your report should ask your question. Without this call you count as done.',
  for: 'anyone',
  offeredWith: 'worker',
  input: z.strictObject({
    status: z.enum(['done', 'blocked']),
    commit_message: z
      .string()
      .trim()
      .max(10_000)
      .optional()
      .describe('The commit message for your change, if you work in a worktree.'),
  }),
  async run({ status, commit_message: message }, { org, scope }) {
    const member = !scope.self || isEa(scope.self) ? undefined : org.member(scope.self);
    if (member?.phase !== 'running') throw new Refusal('Only a worker can finish a task, and only during its turn.');
    member.turn.declared = status;
    const { change } = member;
    if (change && message) await org.changes.record({ kind: 'described', id: change.id, message });
    return { status };
  },
});
