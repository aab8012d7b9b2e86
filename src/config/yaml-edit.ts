import { dump } from 'js-yaml';
import { stripComments } from 'jsonc-parser';
import { escapeControls } from '../system/controls';
import { IS_JSON, loadDocuments } from './yaml';

/** A value with its place in the text. The span may take in the space and comments before it, and the space after it. */
interface Span {
  value: unknown;
  start: number;
  end: number;
  /** Of a mapping: its keys and values, in turn. */
  parts: Span[];
}

const OPENS_FLOW = /^(?:\s|#.*[\r\n]|[&!]\S*\s)*\{/;

/**
 * Sets `section.key` in a YAML or JSON text, and leaves every other character as it is. Read the result back: a text can
 * defeat this, as with an alias for the section.
 */
export function withSetting(text: string, section: string, key: string, value: string | object): string {
  // Comments become spaces, so every position stays.
  const yaml = IS_JSON.test(text) ? stripComments(text, ' ') : text;
  const newline = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const splice = (from: number, to: number, put: string): string => text.slice(0, from) + put + text.slice(to);
  const indentAt = (at: number): string => /(?:^|[\r\n])( *).*$/.exec(yaml.slice(0, at))?.[1] ?? '';
  const asJson = (one: unknown): string => escapeControls(JSON.stringify(one));
  const quoted = Array.isArray(value) ? `[${value.map(asJson).join(', ')}]` : asJson(value);
  const isText = typeof value === 'string';
  const needsQuotes = Array.isArray(value) || /[^ -~]/.test(isText ? value : JSON.stringify(value));
  const plain = needsQuotes ? quoted : dump(value, { lineWidth: -1, flowLevel: isText ? -1 : 0 }).trimEnd();
  const name = (word: string): string => (IS_JSON.test(text) ? `"${word}"` : word);
  const braceOf = ({ start }: Span): number | undefined => {
    const opening = OPENS_FLOW.exec(yaml.slice(start));
    return opening ? start + opening[0].length : undefined;
  };
  const addToFlow = ({ parts }: Span, brace: number, entry: string): string => {
    const gap = /^\s*[\r\n] */.test(yaml.slice(brace)) ? newline + indentAt(parts[0]?.end ?? brace) : ' ';
    return splice(brace, brace, `${gap}${entry}${parts.length > 0 ? ',' : ' '}`);
  };
  const endOf = ({ start, end }: Span): number => start + yaml.slice(start, end).trimEnd().length;

  const root = spansOf(yaml);
  const rootBrace = root && braceOf(root);
  const outer = root && entryOf(root, section, yaml);
  const inFlow = `${name(key)}: ${quoted}`;
  if (!outer) {
    if (root && rootBrace) return addToFlow(root, rootBrace, `${name(section)}: { ${inFlow} }`);
    const indent = indentAt(root?.parts[0]?.end ?? 0);
    const gap = /(?:^|[\r\n])$/.test(text) ? '' : newline;
    return `${text}${gap}${indent}${section}:${newline}${indent}  ${key}: ${plain}${newline}`;
  }

  const brace = braceOf(outer.span);
  const replace = ({ afterColon, span }: Entry, put: string): string =>
    splice(afterColon, isBlank(yaml.slice(afterColon, span.end)) ? afterColon : endOf(span), put);
  const inner = entryOf(outer.span, key, yaml);
  if (inner) return replace(inner, ` ${brace ? quoted : plain}`);
  if (brace) return addToFlow(outer.span, brace, inFlow);
  if (rootBrace) return replace(outer, ` { ${inFlow} }`);
  const [first] = typeof outer.span.value === 'object' && outer.span.value ? outer.span.parts : [];
  // A section that is `null` or `~` loses that word first.
  const cleared = first ? text : replace(outer, '');
  const lineEnd = outer.afterColon + cleared.slice(outer.afterColon).search(/[\r\n]|$/);
  const indent = first ? indentAt(first.end) : `${indentAt(outer.afterColon)}  `;
  return `${cleared.slice(0, lineEnd)}${newline}${indent}${key}: ${plain}${cleared.slice(lineEnd)}`;
}

function isBlank(text: string): boolean {
  return text.replace(/(?:^|\s)#.*/g, '').trim() === '';
}

interface Entry {
  afterColon: number;
  span: Span;
}

function entryOf({ parts }: Span, key: string, text: string): Entry | undefined {
  for (const [at, { value, end }] of parts.entries()) {
    const [colon, span] = [value === key && /^[ \t]*:/.exec(text.slice(end)), parts[at + 1]];
    if (colon && span) return { afterColon: end + colon[0].length, span };
  }
  return undefined;
}

function spansOf(text: string): Span | undefined {
  const top: Span = { value: null, start: 0, end: 0, parts: [] };
  const open = [top];
  loadDocuments(text, (event, state) => {
    // The parser adds a line break to a text that does not end with one.
    const position = Math.min(state.position, text.length);
    if (event === 'open') return void open.push({ value: null, start: position, end: position, parts: [] });
    const value: unknown = state.result;
    const { start, parts } = open.pop() ?? top;
    const [only] = parts;
    // A value may be reported twice, one inside the other.
    const isRepeated = parts.length === 1 && only?.value === value;
    open.at(-1)?.parts.push({ value, start, end: position, parts: isRepeated && only ? only.parts : parts });
  });
  return top.parts.find(({ value }) => value !== null);
}
