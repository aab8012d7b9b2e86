import { z } from 'zod';
import type { Price } from '../config/builtin';
import type { Message } from './message';
import type { Reply } from './models/reply';

export const usage = z.object({
  input: z.number(),
  output: z.number(),
  /** The part of `input` that was read from the provider's cache. */
  cacheRead: z.number().optional(),
  /** US dollars. Absent while no price is known. */
  cost: z.number().optional(),
});
export type Usage = z.infer<typeof usage>;

/** All that an agent needs to go on with a conversation. Its messages are replaced, never changed in place. */
export interface Memory {
  id: string;
  messages: readonly Message[];
  usage: Usage;
}

export function addUsage(total: Usage, tokens: Reply['tokens'], price: Price | undefined): Usage {
  const sum = { ...total, input: total.input + tokens.input, output: total.output + tokens.output };
  if (tokens.cacheRead > 0) sum.cacheRead = (total.cacheRead ?? 0) + tokens.cacheRead;
  if (!price) return sum;
  const millionths =
    (tokens.input - tokens.cacheRead - tokens.cacheWrite) * price.input +
    tokens.cacheRead * (price.cacheRead ?? price.input) +
    tokens.cacheWrite * (price.cacheWrite ?? price.input) +
    tokens.output * price.output;
  return { ...sum, cost: (total.cost ?? 0) + millionths / 1e6 };
}
