// The fields of an agent's question, and how a person's answers to them are checked and shown.
import { z } from 'zod';
import { Refusal } from '../operations/refusal';
import { redact } from '../system/redact';

export const answerValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);
export type AnswerValue = z.infer<typeof answerValue>;
/** By the name of their field. */
export type Answers = Record<string, AnswerValue>;

export interface FieldOption {
  value: string;
  label: string;
  description?: string;
}

export interface Field {
  name: string;
  /** `choices` takes any number of its options. */
  kind: 'text' | 'number' | 'integer' | 'boolean' | 'choice' | 'choices';
  label: string;
  description?: string;
  required: boolean;
  default?: AnswerValue;
  options?: FieldOption[];
  /** Bounds of a number, of a text's length, or of how many options are chosen. */
  min?: number;
  max?: number;
  format?: 'email' | 'uri' | 'date' | 'date-time';
  /** Its answer is not shown or stored. */
  isSecret?: boolean;
}

const FORMATS = {
  email: [z.email(), 'an email address'],
  uri: [z.url(), 'an address such as https://example.com'],
  date: [z.iso.date(), 'a date such as 2030-12-31'],
  'date-time': [z.iso.datetime({ offset: true }), 'a time such as 2030-12-31T09:00:00Z'],
} as const;

/** The answers as the agent asked for them, with defaults filled in. Any may be given as text. Refuses what does not fit. */
export function checkAnswers(fields: readonly Field[], given: Answers): Answers {
  const names = fields.map(({ name }) => name);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined) throw new Refusal(`It has no field "${unknown}". It has: ${names.join(', ') || 'none'}.`);
  const values = new Map(Object.entries(given));
  const answers = fields.flatMap((field) => {
    const value = checkAnswer(field, values.get(field.name));
    return value === undefined ? [] : [[field.name, value] as const];
  });
  if (fields.length > 0 && answers.length === 0) throw new Refusal('Give an answer, or decline the question.');
  return Object.fromEntries(answers);
}

/** Absent if the field is left empty, and may be. */
export function checkAnswer(field: Field, given: AnswerValue | undefined): AnswerValue | undefined {
  const refuse = (rule: string): never => {
    throw new Refusal(`"${field.label}" ${rule}.`);
  };
  const value = given === undefined || given === '' ? field.default : given;
  if (value === undefined || (Array.isArray(value) && value.length === 0))
    return field.required ? refuse('needs an answer') : undefined;
  const bounded = (size: number, unit: string): void => {
    if (size < (field.min ?? -Infinity)) refuse(`needs at least ${field.min}${unit}`);
    if (size > (field.max ?? Infinity)) refuse(`takes at most ${field.max}${unit}`);
  };
  const options = field.options ?? [];
  const chosen = (text: string): string =>
    optionFor(options, text)?.value ??
    refuse(`has no option "${text}". It has: ${options.map(({ label }) => label).join(', ')}`);
  const text = String(value);
  switch (field.kind) {
    case 'text':
      bounded(text.length, ' characters');
      if (field.format && !FORMATS[field.format][0].safeParse(text).success)
        refuse(`must be ${FORMATS[field.format][1]}`);
      return text;
    case 'number':
    case 'integer': {
      const number = text.trim() === '' ? NaN : Number(text);
      if (!Number.isFinite(number)) refuse('must be a number');
      if (field.kind === 'integer' && !Number.isInteger(number)) refuse('must be a whole number');
      bounded(number, '');
      return number;
    }
    case 'boolean':
      return (
        /^(?:y|yes|true)$/i.test(text.trim()) || (!/^(?:n|no|false)$/i.test(text.trim()) && refuse('must be yes or no'))
      );
    case 'choice':
      return chosen(text);
    case 'choices': {
      const texts = Array.isArray(value) ? value : optionFor(options, text) ? [text] : text.split(',');
      const values = [...new Set(texts.map(chosen))];
      bounded(values.length, ' of its options');
      return values;
    }
  }
}

/** By its value, its label in any case, or its number in the list. */
function optionFor(options: readonly FieldOption[], text: string): FieldOption | undefined {
  const typed = text.trim().toLowerCase();
  return (
    options.find(({ value }) => value === text) ??
    options.find(({ value, label }) => value.toLowerCase() === typed || label.toLowerCase() === typed) ??
    (/^\d+$/.test(typed) ? options[Number(typed) - 1] : undefined)
  );
}

/** One field for a terminal or a message, with its options numbered. */
export function describeField(field: Field): string {
  const { name, kind, label, description, required, options = [] } = field;
  const traits = [
    {
      text: '',
      number: 'a number',
      integer: 'a whole number',
      boolean: 'yes or no',
      choice: '',
      choices: 'one or more, with commas',
    }[kind],
    required && field.default === undefined && 'required',
    field.default !== undefined && `default: ${String(field.default)}`,
  ].filter(Boolean);
  const words = [label === name ? '' : label, description].filter(Boolean).join('. ');
  return [
    `  ${name}${words && `: ${words}`}${traits.length > 0 ? ` (${traits.join('; ')})` : ''}`,
    ...options.map((option, at) => `    ${at + 1}  ${[option.label, option.description].filter(Boolean).join(': ')}`),
  ].join('\n');
}

/** What was answered, as it may be stored. */
export function describeAnswers(fields: readonly Field[], answers: Answers): string {
  const values = new Map(Object.entries(answers));
  const lines = fields.flatMap(({ name, label, options, isSecret }) => {
    const value = values.get(name);
    if (value === undefined) return [];
    const words = [value].flat().map((each) => options?.find((option) => option.value === each)?.label ?? String(each));
    return `${label}: ${isSecret ? '[redacted]' : redact(words.join(', '))}`;
  });
  return lines.join('\n');
}
