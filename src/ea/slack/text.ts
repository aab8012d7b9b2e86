import stripAnsi from 'strip-ansi';
import { headAndTail } from '../../system/excerpt';
import { redact } from '../../system/redact';

/** A section block takes 3,000 characters. The rest is room for a code fence at each end. */
const CHUNK_LIMIT = 2900;
/** Slack takes about one message a second, so more than this would hold the channel up. */
const TEXT_LIMIT = 60_000;
const FENCE = '```';

const INLINE =
  /(`[^`]{1,1000}`)|\[([^[\]]{1,200})\]\((https?:\/\/[^\s<>|()]{1,500})\)|(https?:\/\/[^\s<>|`*]{1,500})/gu;

/** Without `<`, text can mention nobody. `@channel` is broken up too, so that it pings under no way of parsing. */
export function escape(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=(?:channel|here|everyone|group)\b)/gi, '@\u200B');
}

/** Text from an agent, as it may leave the machine. Redaction comes first, since a cut could hide a secret's start. */
export function publishable(text: string, limit: number): string {
  return headAndTail(redact(stripAnsi(text)), limit).replace(/\p{Surrogate}/gu, '\uFFFD');
}

/** Markdown as the texts of Slack messages, in order. A code block that spans two is closed and opened again. */
export function chunksOf(markdown: string): string[] {
  const chunks: string[] = [];
  let lines: string[] = [];
  let length = 0;
  /** The mark that opened the code block that the line is in. */
  let fence: string | undefined;

  function flush(): void {
    const isEmptyBlock = fence !== undefined && lines.at(-1) === FENCE;
    const text = (isEmptyBlock ? lines.slice(0, -1) : fence === undefined ? lines : [...lines, FENCE]).join('\n');
    if (text.trim() !== '') chunks.push(text);
    lines = fence === undefined ? [] : [FENCE];
    length = 0;
  }

  for (const line of publishable(markdown, TEXT_LIMIT).split(/\r?\n/)) {
    const [, mark, after = ''] = /^\s{0,8}(`{3,}|~{3,})([^`]*)$/.exec(line) ?? [];
    const opens = mark !== undefined && fence === undefined;
    const closes = mark !== undefined && fence !== undefined && mark.startsWith(fence) && after.trim() === '';
    if (opens && length > CHUNK_LIMIT) flush();
    if (opens || closes) {
      fence = opens ? mark : undefined;
      lines.push(FENCE);
      length += FENCE.length + 1;
      continue;
    }
    const rendered = fence === undefined ? proseLine(line) : escape(line).replaceAll('``', '`\u200B`');
    for (const piece of piecesOf(rendered)) {
      if (length + piece.length > CHUNK_LIMIT) flush();
      lines.push(piece);
      length += piece.length + 1;
    }
  }
  flush();
  return chunks;
}

function proseLine(line: string): string {
  const heading = /^#{1,6} +(.*)$/.exec(line)?.[1];
  if (heading) return `*${inline(heading.replaceAll('**', ''))}*`;
  return inline(line.replace(/^( {0,20})[-*] /, '$1• ')).replace(/^&gt; /, '> ');
}

/** A link always shows its address, so that its label cannot disguise it. */
function inline(line: string): string {
  const link = (url: string): string => `<${escape(url)}>`;
  let result = '';
  let copied = 0;
  for (const { 0: all, 1: code, 2: label, 3: target, index } of line.matchAll(INLINE)) {
    const bare = all.replace(/[.,;:!?)\]'"]{1,5}$/, '');
    result += escape(line.slice(copied, index)).replaceAll('**', '*');
    if (code !== undefined) result += escape(code);
    else if (label !== undefined && target !== undefined) result += `${escape(label)} (${link(target)})`;
    else result += link(bare) + all.slice(bare.length);
    copied = index + all.length;
  }
  return result + escape(line.slice(copied)).replaceAll('**', '*');
}

/** A line that is too long breaks after a space, or else between two characters as a reader sees them. */
function piecesOf(line: string): string[] {
  const pieces: string[] = [];
  let rest = line;
  while (rest.length > CHUNK_LIMIT) {
    const window = rest.slice(0, CHUNK_LIMIT + 2);
    const space = window.lastIndexOf(' ', CHUNK_LIMIT - 1);
    const wanted = space > CHUNK_LIMIT / 2 ? space + 1 : CHUNK_LIMIT;
    const between = new Intl.Segmenter().segment(window).containing(wanted)?.index ?? 0;
    // Neither an escape nor a link may be cut in two.
    const whole = window.slice(0, between).replace(/<[^>]*$|&[a-z]*$/, '').length;
    const cut = whole || Array.from(window).slice(0, -2).join('').length;
    pieces.push(rest.slice(0, cut));
    rest = rest.slice(cut);
  }
  return [...pieces, rest];
}
