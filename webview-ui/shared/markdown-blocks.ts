const FENCE = /^\s*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const DEFINITION = /^ {0,3}\[[^\]\n]+\]:/m;
const MAY_CONTINUE = /^(?:\s|$|[-*+](?:\s|$)|\d+(?:[.)]|$))/;

/**
 * Cuts Markdown where the parts render as the whole would, so that a streamed chunk costs one part, not the message.
 * A link or footnote definition reaches across parts, so a text that has one stays whole.
 */
export function markdownBlocks(text: string): string[] {
  if (DEFINITION.test(text)) return [text];
  const blocks: string[][] = [[]];
  let fence: string | undefined;
  let afterBlank = false;
  for (const line of text.split(/\r?\n/)) {
    if (afterBlank && !fence && !MAY_CONTINUE.test(line)) blocks.push([]);
    blocks.at(-1)?.push(line);
    afterBlank = line.trim() === '';
    const [, marks, rest] = FENCE.exec(line) ?? [];
    if (!fence) fence = marks;
    else if (line.trimStart().startsWith(fence) && rest?.trim() === '') fence = undefined;
  }
  return blocks.map((lines) => lines.join('\n'));
}
