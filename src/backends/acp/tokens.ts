import { z } from 'zod';
import type { TurnResult } from '../contract';

const count = z.number().nonnegative();
const optionalCount = count.catch(0);
const usageSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  totalTokens: count.catch(Infinity),
  cachedReadTokens: optionalCount,
  cachedWriteTokens: optionalCount,
});
const withUsage = z.object({ usage: usageSchema });

/**
 * Input counts cache writes, and no cache reads. Claude Code, Codex and OpenCode list both beside their input. Gemini 0.72
 * has its reads inside that, which shows in a total that is less than the sum of its parts.
 */
function uncachedInput(usage: z.infer<typeof usageSchema>): number {
  const { inputTokens, outputTokens, totalTokens, cachedReadTokens, cachedWriteTokens } = usage;
  const includesCache = totalTokens < inputTokens + outputTokens + cachedReadTokens + cachedWriteTokens;
  return includesCache ? Math.max(0, inputTokens - cachedReadTokens) : inputTokens + cachedWriteTokens;
}

/** A turn's tokens are the `usage` of its response, or else the growth of the context, booked as input. */
export class TokenMeter {
  private used: number | undefined;

  constructor(private booked: number) {}

  contextUsed(used: number): void {
    this.used = used;
  }

  endTurn(response: unknown): TurnResult['tokens'] {
    const growth = this.used === undefined ? undefined : Math.max(0, this.used - this.booked);
    this.booked = this.used ?? this.booked;
    this.used = undefined;
    const usage = withUsage.safeParse(response).data?.usage;
    if (usage) return { input: uncachedInput(usage), output: usage.outputTokens };
    return growth === undefined ? undefined : { input: growth, output: 0 };
  }
}
