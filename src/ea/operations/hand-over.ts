import { z } from 'zod';
import { handOver } from '../../execution/rate-limits';
import { Refusal } from '../../operations/refusal';
import { agentName, operation } from './context';

export const handOverAgent = operation({
  name: 'hand_over',
  description: 'Let another backend go on with the work of an agent that waits for a rate limit to end.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: agentName, backend: z.string() }),
  async run({ name, backend }, { org, scope }) {
    const { label } = org.backends.named(backend);
    const status = (await org.backends.detect()).find((each) => each.name === backend);
    if (status?.available === false) throw new Refusal(status.reason);
    const member = org.member(scope.findLive(name));
    const { agent } = member;
    if (!member.waitsOutLimit || member.busy) throw new Refusal(`"${agent.name}" is not waiting for a limit to end.`);
    if (org.backends.backendOf(agent) === backend) throw new Refusal(`"${agent.name}" runs on ${label} already.`);
    handOver(member, backend);
    await org.services.stored();
    return { status: 'handed over' };
  },
});
