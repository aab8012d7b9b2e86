/** The `@word` that ends at the caret. */
export function mentionAt(text: string, caret: number): { start: number; query: string } | undefined {
  const start = text.slice(0, caret).lastIndexOf('@');
  const query = text.slice(start + 1, caret);
  return start < 0 || /\S/.test(text.charAt(start - 1)) || /\s/.test(query) ? undefined : { start, query };
}

/** The `/word` that begins the text, if it ends at the caret. */
export function commandAt(text: string, caret: number): { start: number; query: string } | undefined {
  const query = /^\/([^\s/]*)/.exec(text)?.[1];
  return query?.length === caret - 1 ? { start: 0, query } : undefined;
}
