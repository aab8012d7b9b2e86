import { z } from 'zod';
import { isRecord } from '../system/json';
import { BARE_TILDE } from './yaml';
import type { Path } from './yaml-lines';

/**
 * The most mistakes that are collected. Nobody reads more, and a file that is wrong throughout would need gigabytes for
 * all of them.
 */
export const MAX_COMPLAINTS = 200;

const FOLDER_KEYS = new Set<unknown>(['cwd', 'workdir']);
const NUMBER = /^(?:[-+]?(?:\d+(?:_\d{3})*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|0x[\da-f]+|0o[0-7]+)$/i;

/**
 * Reads each written value as the type that its key has in the schema. A number keeps its spelling where text belongs
 * (`3.10`), one value stands for a list, a number or a truth value may be quoted, and an empty key is unset. Unknown
 * keys are left out and listed. What fits no reading stays as it is, for the schema to refuse.
 */
export function asMeant(written: unknown, rootSchema: z.ZodType): { value: unknown; unknownKeys: Path[] } {
  const unknownKeys: Path[] = [];
  const path: PropertyKey[] = [];

  function readAt(key: PropertyKey, value: unknown, schema: unknown): unknown {
    const isPath = typeof key === 'number' || FOLDER_KEYS.has(key);
    path.push(key);
    const meant = read(value === BARE_TILDE ? (isPath ? '~' : null) : value, schema);
    path.pop();
    return meant;
  }

  function read(value: unknown, schema: unknown): unknown {
    if (value === null || value === undefined) return value;
    if (schema instanceof z.ZodOptional) return read(value, schema.unwrap());
    if (schema instanceof z.ZodString) return isScalar(value) ? String(value) : value;
    if (schema instanceof z.ZodUnion) return read(value, optionFor(value, schema));
    if (schema instanceof z.ZodArray) {
      const items: unknown = isScalar(value) ? [value] : value;
      return Array.isArray(items) ? readList(items, schema.element) : value;
    }
    if (typeof value === 'string') return readText(value, schema);
    if (!isRecord(value)) return value;
    if (schema instanceof z.ZodRecord) return readMapping(value, () => schema.valueType);
    if (!(schema instanceof z.ZodObject)) return value;
    const shape: Record<string, unknown> = schema.shape;
    return readMapping(value, (key) => (Object.hasOwn(shape, key) ? shape[key] : undefined));
  }

  /** A list that is wrong throughout is cut short. What is left of it is still refused. */
  function readList(items: unknown[], element: z.core.$ZodType): unknown[] {
    const meant: unknown[] = [];
    let wrong = 0;
    for (const [index, item] of items.entries()) {
      // Checking an item is far quicker than reading it, and most are written as they are meant.
      const isPlain = z.validate(element, item) && !hasEmptyKey(item);
      meant.push(isPlain ? item : readAt(index, item, element));
      if (!isPlain && !z.validate(element, meant[index]) && ++wrong > MAX_COMPLAINTS) break;
    }
    return meant;
  }

  function readMapping(mapping: Record<string, unknown>, schemaOf: (key: string) => unknown): object {
    const entries: [string, unknown][] = [];
    for (const [key, value] of Object.entries(mapping)) {
      if (value === undefined) continue;
      const schema = schemaOf(key);
      if (!schema && unknownKeys.length < MAX_COMPLAINTS) unknownKeys.push([...path, key]);
      const meant = schema ? readAt(key, value, schema) : null;
      if (meant !== null) entries.push([key, meant]);
    }
    return Object.fromEntries(entries);
  }

  return { value: read(written === BARE_TILDE ? null : written, rootSchema) ?? {}, unknownKeys };
}

function hasEmptyKey(value: unknown): boolean {
  return value === undefined || (typeof value === 'object' && Object.values(value ?? {}).some(hasEmptyKey));
}

function isScalar(value: unknown): value is string | number | boolean {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

function readText(text: string, schema: unknown): unknown {
  if (schema instanceof z.ZodNumber && NUMBER.test(text)) return Number(text.replaceAll('_', ''));
  if (schema instanceof z.ZodBoolean && /^(?:true|yes|on)$/i.test(text)) return true;
  if (schema instanceof z.ZodBoolean && /^(?:false|no|off)$/i.test(text)) return false;
  return text;
}

/** For a mapping, picks the union's option that is a mapping, or the one that its `kind` names. */
function optionFor(value: unknown, union: z.ZodUnion): unknown {
  if (!isRecord(value)) return union.options[0];
  if (!(union instanceof z.ZodDiscriminatedUnion))
    return union.options.find((option) => option instanceof z.ZodObject || option instanceof z.ZodUnion);
  const key = union.def.discriminator;
  return union.options.find((option) => {
    const kind: unknown = option instanceof z.ZodObject && option.shape[key];
    return kind instanceof z.ZodLiteral && kind.validate(value[key]);
  });
}
