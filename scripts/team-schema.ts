import { z } from 'zod';
import { teamSchema } from '../src/config/team';

type Schema = z.core.JSONSchema.JSONSchema;

const SCALARS = ['string', 'number', 'boolean'];

export function jsonSchema(schema: z.ZodType): Schema {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema: node }) {
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
    },
  });
}

function isSchema(node: unknown): node is Schema {
  return typeof node === 'object' && node !== null && !Array.isArray(node);
}

function propertiesOf(schema: Schema): [string, Schema][] {
  return Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => (isSchema(inner) ? [[key, inner]] : []));
}

/** The schema for editors. It admits what the loader fixes: a number as text, one value as a list, an empty key. */
export function publishedSchema(): object {
  return {
    ...lenient(jsonSchema(teamSchema), false),
    title: 'Cadre team',
    allowComments: true,
    allowTrailingCommas: true,
  };
}

function lenient(schema: Schema, optional: boolean): object {
  const { type, anyOf, oneOf, items, properties, additionalProperties, required = [] } = schema;
  const empty = optional ? ['null'] : [];
  const options = anyOf ?? oneOf;
  if (options) {
    const all = [...options.map((option) => lenient(option, false)), ...empty.map((name) => ({ type: name }))];
    return { ...schema, [anyOf ? 'anyOf' : 'oneOf']: all };
  }
  if (schema.const !== undefined) return schema;
  if (schema.enum) return { ...schema, type: undefined, enum: [...schema.enum, ...empty.map(() => null)] };
  const mended = type === 'string' || (isSchema(items) && items.type === 'string') ? SCALARS : [];
  return {
    ...schema,
    type: type && [...new Set([type, ...mended, ...empty].flat())],
    items: isSchema(items) ? lenient(items, false) : items,
    additionalProperties: isSchema(additionalProperties) ? lenient(additionalProperties, true) : additionalProperties,
    properties:
      properties &&
      Object.fromEntries(propertiesOf(schema).map(([key, inner]) => [key, lenient(inner, !required.includes(key))])),
  };
}
