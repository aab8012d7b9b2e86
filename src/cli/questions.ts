import { Refusal } from '../operations/refusal';
import type { Action } from '../permissions/action';
import { checkAnswer, describeField, type Answers, type Field } from '../permissions/form';
import { printable } from './output';

/** Asks for each field until its answer fits. Absent if the person declines. */
export async function fillIn(
  ask: (prompt: string, isSecret?: boolean) => Promise<string>,
  { fields, url }: Action & { kind: 'question' },
): Promise<Answers | undefined> {
  if (fields.length === 0) {
    const prompt = url === undefined ? 'Agree? [y/n] ' : 'Open that page, then answer. Go on? [y/n] ';
    for (;;) {
      const typed = (await ask(prompt)).trim();
      if (/^(?:y|yes|no?)$/i.test(typed)) return /^y/i.test(typed) ? {} : undefined;
    }
  }
  const answers = new Map<string, Answers[string]>();
  for (const field of fields) {
    process.stderr.write(`${printable(describeField(field))}\n`);
    for (;;) {
      const typed = await ask('> ', field.isSecret);
      try {
        const value = checkAnswer(field, typed);
        if (value !== undefined) answers.set(field.name, value);
        break;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        process.stderr.write(`${printable(error.message)}\n`);
      }
    }
  }
  return answers.size > 0 ? Object.fromEntries(answers) : undefined;
}

/** Reads `NAME=VALUE` words. A word with no name answers the next field in order. */
export function answersIn(words: string[], fields: readonly Field[]): Answers {
  const answers = new Map<string, string>();
  for (const word of words) {
    const named = fields.find(({ name }) => word.startsWith(`${name}=`));
    if (!named && /^[\w-]+=/.test(word))
      throw new Refusal(
        `"${word}" names none of its fields. It has: ${fields.map(({ name }) => name).join(', ') || 'none'}.`,
      );
    const field = named ?? fields.find(({ name }) => !answers.has(name));
    if (!field) throw new Refusal(`The question has no field left for "${word}". Put an answer with spaces in quotes.`);
    answers.set(field.name, named ? word.slice(named.name.length + 1) : word);
  }
  return Object.fromEntries(answers);
}
