import { z } from 'zod';
import type { TurnResult } from '../contract';

const count = z.number().nonnegative();
const withUsage = z.object({ usage: z.object({ inputTokens: count, outputTokens: count }) });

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
    if (usage) return { input: usage.inputTokens, output: usage.outputTokens };
    return growth === undefined ? undefined : { input: growth, output: 0 };
  }
}
