import { z } from 'zod';
import { oneLine } from '../system/excerpt';
import { isRecord } from '../system/json';
import { redact } from '../system/redact';
import { didYouMean } from '../system/suggest';

type Issue = z.core.$ZodIssue;

/** How many mistakes one message lists. */
const MAX_LISTED = 20;

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
};

/** Replaces each failed union by the complaints of the option that the value was evidently meant as. */
export function flattenIssues(issues: Issue[]): Issue[] {
  return issues.flatMap((issue) => {
    if (issue.code !== 'invalid_union') return [issue];
    const meant =
      issue.errors.find((option) => !option.some(({ code, path }) => code === 'invalid_type' && path.length === 0)) ??
      issue.errors[0];
    if (!meant) return [issue];
    return flattenIssues(meant.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })));
  });
}

/** One sentence or two. The issue must come from a parse with `reportInput`. */
export function describeIssue(issue: Issue, schema: z.ZodType): string {
  const subject = issue.path.length > 0 ? `"${z.core.toDotPath(issue.path)}"` : 'The input';
  const found = issue.input === undefined ? '' : shown(issue.input);
  switch (issue.code) {
    case 'unrecognized_keys':
      return issue.keys
        .slice(0, MAX_LISTED)
        .map((key) => describeUnknownKey([...issue.path, key], schema))
        .join(' ');
    case 'invalid_type':
      if (issue.input === undefined) return `${subject} is required.`;
      return `${subject} must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, not ${found}.`;
    case 'invalid_value':
      return mustBeOneOf(subject, issue.values, issue.input);
    case 'invalid_union': {
      const kind = isRecord(issue.input) ? issue.input[issue.discriminator ?? ''] : undefined;
      return 'options' in issue && issue.options
        ? mustBeOneOf(subject, issue.options, kind)
        : `${subject} is not valid.`;
    }
    case 'invalid_key':
      return `${subject}: ${issue.issues[0]?.message ?? issue.message}.`;
    default:
      return `${subject}: ${issue.message}.`;
  }
}

/** The first of the issues, as one text. */
export function describeIssues(issues: Issue[], schema: z.ZodType): string {
  const listed = issues.slice(0, MAX_LISTED).map((issue) => describeIssue(issue, schema));
  return [...listed, ...(issues.length > MAX_LISTED ? [`And ${issues.length - MAX_LISTED} more.`] : [])].join(' ');
}

/** `path` ends in the key. */
export function describeUnknownKey(path: readonly PropertyKey[], schema: z.ZodType): string {
  const known = keysAt(schema, path.slice(0, -1));
  const hint = didYouMean(String(path.at(-1)), known) || (known.length > 0 ? ` Known keys: ${known.join(', ')}.` : '');
  return `"${oneLine(z.core.toDotPath(path), 200)}" is not a known key.${hint}`;
}

/**
 * A misplaced block may hold an API key. It is redacted before it is cut short, since a cut could make the key
 * unrecognisable.
 */
function shown(value: unknown): string {
  if (typeof value === 'function' || typeof value === 'bigint' || typeof value === 'symbol') return `a ${typeof value}`;
  return oneLine(redact(JSON.stringify(value).slice(0, 1000)), 60);
}

function mustBeOneOf(subject: string, values: readonly unknown[], found?: unknown): string {
  const allowed = values.map(String);
  const instead = found === undefined ? '' : `, not ${shown(found)}`;
  const hint = typeof found === 'string' ? didYouMean(found, allowed) : '';
  return `${subject} must be ${allowed.length > 1 ? 'one of ' : ''}${allowed.join(', ')}${instead}.${hint}`;
}

function keysAt(schema: unknown, path: PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return keysAt(schema.unwrap(), path);
  if (schema instanceof z.ZodUnion) return [...new Set(schema.options.flatMap((option) => keysAt(option, path)))];
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  if (!(schema instanceof z.ZodObject)) return [];
  return step === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(step)], rest);
}
