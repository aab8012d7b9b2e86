import type { z } from 'zod';
import { describeIssue } from '../config/issues';

/** For options from plain JavaScript, where a mistyped key would otherwise pass unnoticed. */
export function checked<T>(caller: string, schema: z.ZodType<T>, options: unknown): T {
  const parsed = schema.safeParse(options, { reportInput: true });
  if (parsed.success) return parsed.data;
  throw new TypeError(`${caller}: ${parsed.error.issues.map((issue) => describeIssue(issue, schema)).join(' ')}`);
}
