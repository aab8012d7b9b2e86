import stripAnsi from 'strip-ansi';
import { replaceControls } from '../system/controls';
import { headAndTail } from '../system/excerpt';
import { redact } from '../system/redact';

/** What makes a forge act on a text: each is broken up by a character that has no width. That holds inside code too. */
const ACTIVE = [
  // Mentions, references such as #12, !12 and GH-12, and the addresses of issues.
  /@(?=\S)|#(?=[^\s#])|!(?=[\d[])|\bGH-(?=\d)|\/(?:issues|pulls?)\/(?=\d)/,
  // HTML, entities, links that hide their address, and a command for a bot at the start of a line.
  /<(?=[A-Za-z/!?])|&(?=#|\w+;)|\](?=[(:[])|^[ \t]*\/(?=[a-z])/,
];
const ACTIVE_PARTS = new RegExp(ACTIVE.map(({ source }) => source).join('|'), 'gim');

const CLOSING =
  /\b((?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?):?\s+)(?:([\w.-]+\/[\w.-]+)?(?:[#!]|GH-)(\d+)|(https?:\/\/\S+\/(?:issues|pulls?)\/\d+))/gi;
const MENTION = /(?<=^|[\s(])@[\w-]+(?:\/[\w-]+)?/g;

/** An agent's or a program's text, as it may be posted: it has no secret, mentions nobody and closes nothing. */
export function inert(text: string, limit: number, secrets: string[] = []): string {
  const hidden = secrets.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), stripAnsi(text));
  return headAndTail(replaceControls(redact(hidden)).trim(), limit)
    .replace(/\p{Surrogate}/gu, '\uFFFD')
    .replace(ACTIVE_PARTS, '$&\u200B');
}

/** As a Markdown quote, with which any code block that is left open in it ends. */
export function quoted(text: string): string {
  return text.replace(/^/gm, '> ').replace(/^> $/gm, '>');
}

/** A commit message that mentions nobody, and closes no issue but those `meant`. It has no hidden characters, since it lasts. */
export function inertMessage(message: string, meant: number[]): string {
  return message
    .replace(CLOSING, (all, verb: string, repository?: string, number?: string, url?: string) => {
      if (url !== undefined) return `${verb}what is at ${url}`;
      if (repository === undefined && meant.includes(Number(number))) return all;
      return `${verb}issue ${number ?? ''}${repository === undefined ? '' : ` of ${repository}`}`;
    })
    .replace(MENTION, '`$&`');
}
