import { z } from 'zod';

export const MAX_DOCUMENT_BYTES = 16 * 1024 * 1024;
export const MAX_NESTING = 64;
const MAX_TEXT_CHARACTERS = 1_000_000;

export const TOO_LARGE =
  'The file is larger than 16 MB, which is the limit. Split it, or put long texts in other files.';
export const TOO_DEEP = `Values are nested more than ${MAX_NESTING} deep, which is the limit.`;
export const TEXT_TOO_LONG = `it may have at most ${MAX_TEXT_CHARACTERS} characters; put the rest in a file`;

/** A text that a person or an agent gives Cadre, such as a mail, a task or a goal. */
export const boundedText = z.string().max(MAX_TEXT_CHARACTERS, TEXT_TOO_LONG);

export function isTooLongText(value: unknown): boolean {
  return typeof value === 'string' && value.length > MAX_TEXT_CHARACTERS && !boundedText.validate(value);
}
