import { z } from 'zod';
import { isRecord, parseJson } from '../system/json';
import type { Tool } from './tool';

const schemas = new WeakMap<z.ZodType, Record<string, unknown>>();

/** A tool's parameters as JSON Schema. */
export function schemaOf({ parameters, jsonSchema }: Tool): Record<string, unknown> {
  let schema = jsonSchema ?? schemas.get(parameters);
  if (!schema) {
    schema = { ...z.toJSONSchema(parameters, { io: 'input', target: 'draft-7', unrepresentable: 'any', override }) };
    delete schema.$schema;
    schemas.set(parameters, schema);
  }
  return schema;
}

/** zod bounds every integer, which costs tokens and overflows the grammars of local servers. */
function override({ jsonSchema }: { jsonSchema: { minimum?: number; maximum?: number } }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}

/** Checks a call's arguments, reading strings as the numbers, booleans, lists and objects that the tool asks for. */
export function parseArguments(tool: Tool, given: Record<string, unknown>): unknown {
  const asGiven = tool.parameters.safeParse(given);
  if (asGiven.success) return asGiven.data;

  // Only what the schema refused is touched, so a file's text stays exactly as it was written.
  const refused = new Set(asGiven.error.issues.map(({ path }) => path[0]));
  const { properties } = schemaOf(tool);
  const converted = Object.entries(given)
    .map(([key, value]): [string, unknown] => [
      key,
      refused.has(key) ? convert(value, isRecord(properties) ? properties[key] : undefined) : value,
    ])
    .filter(([, value]) => value !== undefined);
  const parsed = tool.parameters.safeParse(Object.fromEntries(converted));
  if (parsed.success) return parsed.data;
  throw new Error(`The arguments of ${tool.name} are not valid.\n${z.prettifyError(parsed.error)}`);
}

function convert(value: unknown, schema: unknown): unknown {
  // Models write null, None or nothing for a parameter that they mean to leave out.
  if (value === null) return undefined;
  const wantsText = isRecord(schema) && schema.type === 'string';
  if (typeof value !== 'string') return wantsText && typeof value === 'number' ? String(value) : value;
  const text = value.trim();
  if (['', 'null', 'None'].includes(text)) return undefined;
  if (wantsText) return text;
  return parseJson(/^(?:true|false)$/i.test(text) ? text.toLowerCase() : text) ?? text;
}
