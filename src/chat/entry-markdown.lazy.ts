import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { structuredPatch } from 'diff';
import stripAnsi from 'strip-ansi';
import { imageTypeOf } from '../builtin/images';
import type { FileDiff } from '../permissions/action';
import { fenced, oneLine } from '../system/excerpt';
import type { Entry, MailEntry } from './entry';
import { PURPOSES, senderName, verbOf } from './entry-text';

/** Comparing two long texts that share little takes seconds. */
const DIFF_MS = 200;

/** An entry as Markdown, or nothing for one that only the chat can use. `speaker` is the agent whose chat it is. */
export function entryMarkdown(entry: Entry, speaker: string): string {
  const text = stripAnsi(entry.text).trimEnd();
  switch (entry.kind) {
    case 'mail': {
      const heading = `## ${PURPOSES[entry.purpose]} from ${senderName(entry.from)}`;
      return blocks(heading, `_${new Date(entry.at).toISOString()}_`, closed(text), ...entry.attachments.map(link));
    }
    case 'message':
      return blocks(`**${speaker}:**`, closed(text));
    case 'thought':
      return quoted(blocks('_Thought_', closed(text)));
    case 'tool':
      return blocks(
        `**Tool call** (${entry.status.replace('_', ' ')}): ${code(entry.title)}`,
        entry.input !== '' && entry.input !== entry.title && entry.diffs.length === 0 && fenced(entry.input),
        ...entry.diffs.map(patch),
        text !== '' && fenced(text),
        entry.images !== undefined && '_Its images are left out._',
      );
    case 'plan':
      return blocks(
        '**Plan**',
        entry.steps.map(({ status, content }) => `- [${status === 'completed' ? 'x' : ' '}] ${content}`).join('\n'),
      );
    case 'decision':
      return quoted(
        `${entry.by === 'person' ? 'The user' : 'A rule'} ${verbOf(entry)} ${code(entry.title)}${text && `: ${text}`}`,
      );
    case 'notice':
      return quoted(`**${{ info: 'Note', warning: 'Warning', error: 'Error' }[entry.severity]}:** ${text}`);
    case 'snapshot':
      return '';
  }
}

function blocks(...parts: (string | false)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

function quoted(text: string): string {
  return text.replace(/^/gm, '> ').replace(/^> $/gm, '>');
}

function code(text: string): string {
  const line = oneLine(text, 2000);
  const ticks = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

/** A turn that is stopped inside a code fence would turn the rest of the file into code. */
function closed(text: string): string {
  let open: string | undefined;
  for (const [, fence = '', rest = ''] of text.matchAll(/^ {0,3}(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (open === undefined) open = fence;
    else if (fence.startsWith(open) && rest.trim() === '') open = undefined;
  }
  return open === undefined ? text : `${text}\n${open}`;
}

function link({ path: file, startLine, endLine = startLine }: MailEntry['attachments'][number]): string {
  const label = path.basename(file).replace(/[[\]\\]/g, '\\$&') + (startLine ? `:${startLine}-${endLine}` : '');
  return `${imageTypeOf(file) ? '!' : 'Attached: '}[${label}](<${pathToFileURL(file).href}>)`;
}

function patch({ path: file, oldText = '', newText }: FileDiff): string {
  const hunks = structuredPatch(file, file, oldText, newText, undefined, undefined, { timeout: DIFF_MS })?.hunks;
  if (!hunks) return blocks(`${code(file)} became:`, fenced(newText));
  const lines = hunks.flatMap((hunk) => ['@@', ...hunk.lines.filter((line) => !line.startsWith('\\'))]);
  return fenced([`--- ${file}`, `+++ ${file}`, ...lines].join('\n'), 'diff');
}
