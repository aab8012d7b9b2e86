import { z } from 'zod';
import { operationsOn, type CallContext } from '../operations/operation';
import type { Gate } from './gate';
import { grantSchema } from './grants';
import { describeGrant } from './verdict';

const operation = operationsOn<CallContext & { gate: Gate }>();

export const answerRequest = operation({
  name: 'answer_request',
  description: 'Answer a permission request. The agent is told the reason for a denial.',
  for: 'people',
  input: z.strictObject({
    id: z.string(),
    answer: z.enum(['once', 'always', 'deny']),
    reason: z.string().optional(),
    who: z.string().max(200).optional().describe('Who answers, for others who saw the request.'),
  }),
  async run({ id, answer, reason, who }, { gate }) {
    await gate.answer(id, answer, reason, who);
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
