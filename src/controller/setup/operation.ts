import { z } from 'zod';
import { operationsOn, type CallContext } from '../../operations/operation';
import type { Org } from '../../org/org';
import type { SlackDesk } from '../../org/slack/desk';

export const checkSetup = operationsOn<CallContext & { org: Org; slack: SlackDesk }>()({
  name: 'check_setup',
  description: 'List each agent and optional part as ready, in need of a sign-in, or missing, each with its fix.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({
    ask: z
      .boolean()
      .default(true)
      .describe('Start each installed agent and MCP server, and contact the model, to ask them. No prompt is sent.'),
  }),
  async run({ ask }, { org: { services, roster }, slack, signal }) {
    const { survey } = await import('./survey');
    const backends = new Map(roster.names.map((name) => [name, roster.named(name)]));
    const env = await services.environment(true);
    return survey({ ...services, backends, env, slack: slack.status }, ask, signal);
  },
});
