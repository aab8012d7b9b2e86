/** `length` characters of a text from `offset` on, and how to get the rest. */
export function partOf(text: string, offset: number, length: number, tool: string): string {
  if (offset > 0 && offset >= text.length) throw new Error(`The text has only ${text.length} characters.`);
  const end = offset + length;
  const rest =
    end < text.length ? `\n\n[${text.length - end} more characters. Call ${tool} with offset ${end} to read on.]` : '';
  return text.slice(offset, end) + rest;
}
