import { z } from 'zod';
import { describeIssues } from '../../config/issues';
import { parseJson } from '../../system/json';

/** What a referee has said. `exitCode` is there if it is a command. */
export interface Answer {
  text: string;
  exitCode?: number;
}

/** `flaw` says why an answer cannot be used, as a sentence. */
export type Reading<T> = { value: T } | { flaw: string };

const line = z.coerce.number().int().min(1);

const reviewAnswer = z.object({
  verdict: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(['approve', 'request_changes'])),
  summary: z.string().default(''),
  comments: z
    .array(z.object({ path: z.string().min(1), line: line.nullish(), end_line: line.nullish(), text: z.string() }))
    .default([]),
});
export type ReviewAnswer = z.infer<typeof reviewAnswer>;

export function readReview({ text, exitCode }: Answer): Reading<ReviewAnswer> {
  if (exitCode !== undefined) {
    const summary = text || (exitCode === 0 ? '' : `It exited with code ${exitCode}, and printed nothing.`);
    return { value: { verdict: exitCode === 0 ? 'approve' : 'request_changes', summary, comments: [] } };
  }
  const reading = readEnding(text, reviewAnswer);
  if ('flaw' in reading) return reading;
  const { verdict, summary, comments } = reading.value;
  const isUnexplained = verdict === 'request_changes' && summary.trim() === '' && comments.length === 0;
  return isUnexplained ? { flaw: 'It asks for changes, and names none.' } : reading;
}

/** A command prints the label on its first line, and its reasons after that. */
export function readChoice({ text, exitCode }: Answer, labels: string[]): Reading<{ winner: string; reasons: string }> {
  const winner = z
    .string()
    .transform((name) =>
      name
        .replace(/^\s*attempt\s+/i, '')
        .trim()
        .toUpperCase(),
    )
    .pipe(z.enum(labels));
  const schema = z.object({ winner, reasons: z.string().default('') });
  if (exitCode === undefined) return readEnding(text, schema);
  if (exitCode !== 0) return { flaw: `It exited with code ${exitCode}. ${text}`.trim() };
  const [first, ...rest] = text.split(/\r?\n/);
  return checked({ winner: first, reasons: rest.join('\n').trim() }, schema);
}

/** Only the object that the answer ends with counts. An earlier one may be a quotation from the diff. */
function readEnding<T>(text: string, schema: z.ZodType<T>): Reading<T> {
  const body = text.trimEnd().replace(/\s*`{3,}$/, '');
  const starts = body.endsWith('}') ? [...body.matchAll(/\{\s*"/g)].map(({ index }) => index) : [];
  for (const start of starts.slice(-1000).reverse()) {
    const value = parseJson(body.slice(start));
    if (value !== undefined) return checked(value, schema);
  }
  return { flaw: 'Its answer does not end with a JSON object.' };
}

function checked<T>(value: unknown, schema: z.ZodType<T>): Reading<T> {
  const parsed = schema.safeParse(value, { reportInput: true });
  return parsed.success ? { value: parsed.data } : { flaw: describeIssues(parsed.error.issues, schema) };
}
