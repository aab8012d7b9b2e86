import type { z } from 'zod';
import { describeIssues } from '../config/issues';

/** For options from plain JavaScript, where a mistyped key would otherwise pass unnoticed. */
export function checked<T>(caller: string, schema: z.ZodType<T>, options: unknown): T {
  const parsed = schema.safeParse(options, { reportInput: true });
  if (parsed.success) return parsed.data;
  throw new TypeError(`${caller}: ${describeIssues(parsed.error.issues, schema)}`);
}
