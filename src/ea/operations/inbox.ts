import { z } from 'zod';
import { operation } from './context';

export const listRequests = operation({
  name: 'list_requests',
  description: 'List the permission requests and questions that wait for a person, oldest first.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  run: (_input, { org }) => ({
    requests: org.services.gate.requests.map((request) => ({
      ...request,
      agent_name: org.state.agents.get(request.agent)?.name ?? '',
    })),
  }),
});
