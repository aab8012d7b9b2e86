import type { ToolCall } from '@agentclientprotocol/sdk';
import type { CadreCall } from '../preset';

/** A call whose tool `name` is `prefix` and one word. Unlike a title, a name never holds the model's own text. */
export function callNamed(prefix: string, name: string | null | undefined, call: ToolCall): CadreCall | undefined {
  const tool = name?.startsWith(prefix) ? name.slice(prefix.length) : '';
  // A double underscore would make it a tool of another server, whose name starts like this one's.
  return /^[a-z0-9]+(_[a-z0-9]+)*$/i.test(tool) ? { tool, input: call.rawInput } : undefined;
}
