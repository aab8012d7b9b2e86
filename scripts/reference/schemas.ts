// The reference's tables of settings, team files and operations.
import { z } from 'zod';
import { backendDefinition } from '../../src/config/backends';
import { builtinOptions } from '../../src/config/builtin';
import { DEFAULT_SETTINGS, settingsSchema } from '../../src/config/settings';
import { teamSchema } from '../../src/config/team';
import { catalogue } from '../../src/controller/catalogue';
import { jsonSchema } from '../team-schema';
import { code, table } from './markdown';

const TYPES = { string: 'text', integer: 'whole number', boolean: 'true or false', array: 'list', object: 'mapping' };

/** These have a table of their own, or repeat another's keys. */
const LISTED_ELSEWHERE = ['backends', 'builtin.mcp'];

function typeOf(schema): string {
  const options = schema.anyOf ?? schema.oneOf;
  if (options) return [...new Set(options.map(typeOf))].join(' or ');
  if (schema.enum) return schema.enum.filter(Boolean).map(code).join(', ');
  return TYPES[schema.type] ?? schema.type;
}

/** A row for this key, and for each described key inside it. */
function settingRows(key: string, schema, value): string[][] {
  const isEmpty = ['""', '[]', '{}', undefined].includes(JSON.stringify(value));
  const meaning = `${schema.description}${isEmpty ? '' : ` Default: ${code(JSON.stringify(value))}.`}`;
  const own = schema.description ? [[code(key), typeOf(schema), meaning]] : [];
  if (LISTED_ELSEWHERE.includes(key)) return own;
  const inner = schema.properties ?? (schema.additionalProperties ? { NAME: schema.additionalProperties } : {});
  return [
    ...own,
    ...Object.entries(inner).flatMap(([name, each]) => settingRows(`${key}.${name}`, each, value?.[name])),
  ];
}

export function settingsTables(): string {
  return Object.entries(jsonSchema(settingsSchema).properties)
    .map(([section, schema]) => {
      const rows = settingRows(section, schema, DEFAULT_SETTINGS[section]);
      return `### ${code(section)}\n\n${table(['Setting', 'Type', 'Meaning'], rows)}`;
    })
    .join('\n\n');
}

/** The pages say in one sentence that the built-in agent's options are allowed too. */
function ownKeys({ properties }) {
  return Object.entries<z.core.JSONSchema.JSONSchema>(properties).filter(
    ([key, { description }]) => description && !(key in builtinOptions.shape),
  );
}

export function backendTable(): string {
  const kinds = jsonSchema(backendDefinition).oneOf;
  const rows = [...new Map(kinds.flatMap(ownKeys))].map(([key, schema]) => [
    code(key),
    kinds.flatMap(({ properties }) => (key in properties ? code(properties.kind.const) : [])).join(', '),
    schema.enum ? `${schema.description} Choices: ${typeOf(schema)}.` : schema.description,
  ]);
  return table(['Key', 'Kinds', 'Meaning'], rows);
}

export function teamTables() {
  const team = jsonSchema(teamSchema);
  const keysOf = (object) =>
    table(
      ['Key', 'Type', 'Meaning'],
      ownKeys(object).map(([key, schema]) => [
        code(key),
        typeOf(schema),
        `${object.required.includes(key) ? 'Required. ' : ''}${schema.description}`,
      ]),
    );
  const { agents, tasks } = team.properties;
  return { team: keysOf(team), 'team-agent': keysOf(agents.items), 'team-task': keysOf(tasks.items) };
}

export function operationList(callers: 'anyone' | 'people'): string {
  return catalogue
    .filter((operation) => operation.for === callers)
    .map(({ name, input, description }) => {
      const { properties = {}, required = [] } = jsonSchema(input);
      const parameters = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
      const notes = Object.entries<z.core.JSONSchema.JSONSchema>(properties).flatMap(([key, schema]) => {
        const note = [schema.description, schema.enum && `Choices: ${typeOf(schema)}.`].filter(Boolean).join(' ');
        return note ? `  - ${code(key)}: ${note}` : [];
      });
      return [`- **${code(`${name}(${parameters.join(', ')})`)}** ${description}`, ...notes].join('\n');
    })
    .sort()
    .join('\n');
}
