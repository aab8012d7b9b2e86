import { z } from 'zod';
import { agentName, operation } from './context';

export const typeInTerminal = operation({
  name: 'type_in_terminal',
  description: "Send keys to the command that runs in an agent's terminal.",
  for: 'people',
  input: z.strictObject({ name: agentName, keys: z.string() }),
  run({ name, keys }, { org, scope }) {
    org.member(scope.find(name)).terminal.type(keys);
    return { status: 'sent' };
  },
});

export const resizeTerminal = operation({
  name: 'resize_terminal',
  description: "Set the size of an agent's terminal.",
  for: 'people',
  input: z.strictObject({ name: agentName, columns: z.int().min(1), rows: z.int().min(1) }),
  run({ name, ...size }, { org, scope }) {
    org.member(scope.find(name)).terminal.resize(size);
    return { status: 'updated' };
  },
});
