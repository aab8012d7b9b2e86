import { Outline } from './outline';
import { propertiesOf, schemasAt, type Path, type Schema } from './schema';

export interface Suggestion {
  /** A `name` is one that the file or the settings define, so no schema knows it. */
  kind: 'key' | 'value' | 'name';
  label: string;
  insert: string;
  about?: string;
  required?: boolean;
}

export interface BackendChoice {
  name: string;
  about: string;
}

/** Stands in for the word at the caret, so that the parser says where the caret is. */
const CARET = 'cadre0caret';

/** `start` and `end` are the offsets of the word that a suggestion replaces. */
export function suggestionsAt(text: string, start: number, end: number, backends: BackendChoice[]): Suggestion[] {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const lineBefore = before.slice(before.lastIndexOf('\n') + 1);
  // Without a colon, a word on a line of its own would run into the key below it.
  const alone = /^\s*(- +)*$/.test(lineBefore) && /^[ \t]*(#.*)?(\r?\n|$)/.test(after);
  for (const colon of alone ? [':', ''] : ['']) {
    const outline = new Outline(before + CARET + colon + after);
    const spot = outline.find(({ value }) => value === CARET);
    if (!spot) continue;
    const path = spot.role === 'key' ? spot.path.slice(0, -1) : spot.path;
    const schemas = schemasAt(path, outline.kindAt);
    const keys = spot.role === 'key' ? keysOf(schemas, outline.keysAt(path), /^\s*:/.test(after)) : [];
    if (keys.length > 0) return keys;
    if (spot.role === 'key') continue;
    const spell = spot.scalar.type === 'PLAIN' ? quotedIfNeeded : (name: string) => name;
    const names = namesAt(path, outline, backends).map(({ name, about }): Suggestion => ({
      kind: 'name',
      label: name,
      insert: spell(name),
      about,
    }));
    return [...names, ...valuesOf(schemas)];
  }
  return [];
}

/** What the schema says of the key at `offset`. */
export function meaningAt(text: string, offset: number): string | undefined {
  const outline = new Outline(text);
  const spot = outline.find(({ range }) => Boolean(range && range[0] <= offset && offset <= range[1]));
  if (spot?.role !== 'key') return undefined;
  const owners = schemasAt(spot.path.slice(0, -1), outline.kindAt);
  const description = keysOf(owners, [], true).find(({ label }) => label === spot.path.at(-1))?.about;
  const values = schemasAt(spot.path, outline.kindAt).flatMap((schema) => schema.enum ?? []);
  const choice = values.length > 1 && `One of ${values.map((value) => `\`${String(value)}\``).join(', ')}.`;
  return [description, choice].filter(Boolean).join('\n\n') || undefined;
}

function keysOf(schemas: Schema[], written: string[], hasColon: boolean): Suggestion[] {
  const all = schemas.flatMap((schema) =>
    propertiesOf(schema).map(([key, { description }]): Suggestion => ({
      kind: 'key',
      label: key,
      insert: hasColon ? key : `${key}: `,
      about: description,
      required: schema.required?.includes(key),
    })),
  );
  return distinct(all).filter(({ label }) => label !== '$schema' && !written.includes(label));
}

function valuesOf(schemas: Schema[]): Suggestion[] {
  const values = schemas.flatMap((schema) => {
    if (schema.type === 'boolean') return ['true', 'false'];
    return (schema.enum ?? (schema.const === undefined ? [] : [schema.const])).map(String);
  });
  return distinct(values.map((value) => ({ kind: 'value', label: value, insert: value })));
}

function namesAt(path: Path, outline: Outline, backends: BackendChoice[]): { name: string; about?: string }[] {
  const listed = (list: string, key: string) =>
    outline.itemsAt([list]).flatMap((item) => {
      const name = outline.textAt([...item, key]);
      return name === undefined ? [] : { name, about: outline.textAt([...item, 'description']) };
    });
  const place = path.map((step) => (typeof step === 'number' ? '*' : step)).join('.');
  if (place === 'agents.*.backend' || place === 'coordinator.backend') return backends;
  if (place === 'tasks.*.assignee') return listed('agents', 'name');
  if (!place.startsWith('tasks.*.dependsOn')) return [];
  const task = path.slice(0, 2);
  const taken = [[...task, 'id'], ...outline.itemsAt([...task, 'dependsOn'])].map((item) => outline.textAt(item));
  return listed('tasks', 'id').filter(({ name }) => !taken.includes(name));
}

function quotedIfNeeded(name: string): string {
  return /^[\p{L}\p{N}_][\p{L}\p{N}_./ -]*$/u.test(name) ? name : JSON.stringify(name);
}

function distinct(suggestions: Suggestion[]): Suggestion[] {
  return suggestions.filter(({ label }, index) => suggestions.findIndex((other) => other.label === label) === index);
}
