import { z } from 'zod';
import type { Org } from '../../agents/org';
import type { SlackOutbox } from '../../ea/slack/outbox';
import { operationsOn, type CallContext } from '../../operations/operation';

export const checkSetup = operationsOn<CallContext & { org: Org; slack: SlackOutbox }>()({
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
  async run({ ask }, { org: { services, backends: list }, slack, signal }) {
    const { survey } = await import('./survey');
    const backends = new Map(list.names.map((name) => [name, list.named(name)]));
    const env = await services.environment(true);
    return survey({ ...services, backends, env, slack: slack.status }, ask, signal);
  },
});
