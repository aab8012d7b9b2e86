import { z } from 'zod';
import { operationsOn, type CallContext } from '../operations/operation';
import { answerValue } from './form';
import type { Gate } from './gate';
import { grantSchema } from './grants';
import { describeGrant } from './verdict';

const operation = operationsOn<CallContext & { gate: Gate }>();

export const answerRequest = operation({
  name: 'answer_request',
  description:
    'Answer a permission request. To answer an agent\'s question, pass "once" and `answers`. The agent is told the reason for a denial.',
  for: 'people',
  input: z.strictObject({
    id: z.string(),
    answer: z.enum(['once', 'always', 'deny']),
    reason: z.string().optional(),
    answers: z.record(z.string(), answerValue).optional().describe('For a question, by the names of its fields.'),
    who: z
      .string()
      .max(200)
      .optional()
      .describe('The name of the person who answers. It is shown to others who saw the request.'),
  }),
  async run({ id, answer, reason, answers, who }, { gate }) {
    await gate.answer(id, answer, reason, who, answers);
    return { status: answer === 'deny' ? 'denied' : 'allowed' };
  },
});

export const listGrants = operation({
  name: 'list_grants',
  description: 'List what was answered with "always" in this folder.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  run: (_input, { gate }) => ({ grants: gate.grants.map((grant) => ({ grant, description: describeGrant(grant) })) }),
});

export const revokeGrants = operation({
  name: 'revoke_grants',
  description: 'Take back "always" answers, as list_grants gives them.',
  for: 'people',
  input: z.strictObject({ grants: z.array(grantSchema) }),
  async run({ grants }, { gate }) {
    await gate.revoke(grants);
    return { status: 'revoked' };
  },
});
