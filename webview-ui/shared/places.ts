import type { Attachment } from '../../src/chat/mail';

export interface Place {
  path: string;
  line?: number;
}

export type LinkTarget = { kind: 'web'; url: string } | ({ kind: 'file' } & Place) | { kind: 'none' };

const LINE_SUFFIX = /(?::|#L)(\d{1,9})(?:[:-]L?\d+)?$/;
const SCHEME = /^[a-z][\w+.-]+:/i;
const PATH_LIKE = /^(?:[a-z]:)?[\p{L}\p{N}_@~+./\\[\]()-]{1,300}$/iu;

function splitLine(text: string): Place {
  const suffix = LINE_SUFFIX.exec(text);
  return suffix ? { path: text.slice(0, suffix.index), line: Number(suffix[1]) } : { path: text };
}

/** Where a Markdown link leads. Any scheme but those of the web, mail and local files leads nowhere. */
export function linkTarget(href: string): LinkTarget {
  if (/^(?:https?:\/\/|mailto:)/i.test(href)) return { kind: 'web', url: href };
  const place = splitLine(href.replace(/^file:\/\/(?:\/(?=[a-z]:)|(?=\/))/i, ''));
  const path = percentDecoded(place.path.replace(/#.*/, ''));
  if (path === '' || SCHEME.test(path) || /^[\\/]{2}/.test(path)) return { kind: 'none' };
  return { kind: 'file', ...place, path };
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch (error) {
    if (error instanceof URIError) return text;
    throw error;
  }
}

/** The file that inline code may name. Only the disk can tell whether it does. */
export function placeInCode(code: string): Place | undefined {
  const place = splitLine(code);
  return PATH_LIKE.test(place.path) && /[./\\]\w/.test(place.path) ? place : undefined;
}

export function relativeTo(folder: string, path: string): string {
  return path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length)) ? path.slice(folder.length + 1) : path;
}

/** Makes every path in `text` that is inside `folder` relative to it. */
export function withRelativePaths(folder: string, text: string): string {
  // In "/usr/src/app/x" and "http://localhost/app/x", the folder "/app" does not begin the path.
  const atStart = (found: string, at: number): string => (/[\w./\\~-]/.test(text.charAt(at - 1)) ? found : '');
  return text.replaceAll(folder + (folder.includes('\\') ? '\\' : '/'), atStart);
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

export function attachmentLabel({ path, startLine, endLine }: Attachment): string {
  if (startLine === undefined) return baseName(path);
  return `${baseName(path)}:${startLine}${endLine === undefined || endLine === startLine ? '' : `-${endLine}`}`;
}
