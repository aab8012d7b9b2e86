import stripAnsi from 'strip-ansi';
import { replaceControls } from '../system/controls';
import { redact } from '../system/redact';

const LONGEST_LINE = 400;
const AROUND = { before: 4, after: 12 };
const LAST_LINES = 30;

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
/** How GitHub's and Gitea's runners say that a step has failed. Only their clean-up follows. */
const STEP_FAILED = /^##\[error\]|❌ +Failure - /;
const TROUBLE = /\b(?:\w*error|fail(?:s|ed|ure|ing)?|fatal|panic|\w*exception|traceback|not ok)\b|[✗✖✕×]/i;
const NO_TROUBLE = /^\s*(?:[✓✔]|ok\b|PASS\b)|\b(?:0|no) (?:errors?|fail)/i;

/** The part of a check's log that says why it failed: the end of the failed step, and the lines around its first errors. */
export function logExcerpt(log: string, limit: number): string {
  const plain = stripAnsi(log)
    .split(/\r?\n/)
    .map((line) => replaceControls(line.replace(TIMESTAMP, '').split('\r').at(-1) ?? '').trimEnd())
    .filter((line) => line !== '');
  // As one text, since a private key has many lines.
  const all = redact(plain.join('\n')).split('\n');
  const lines = all.slice(0, all.findLastIndex((line) => STEP_FAILED.test(line)) + 1 || undefined);
  const shown = new Map<number, string>();
  let room = limit;
  const show = (at: number): void => {
    const line = shown.has(at) || room <= 0 ? undefined : lines[at];
    if (line === undefined) return;
    shown.set(at, line.slice(0, LONGEST_LINE));
    room -= Math.min(line.length, LONGEST_LINE) + 1;
  };
  for (let back = 1; back <= LAST_LINES && room > limit / 2; back++) show(lines.length - back);
  for (let at = 0; at < lines.length && room > 0; at++) {
    const line = lines[at]?.slice(0, LONGEST_LINE) ?? '';
    if (!TROUBLE.test(line) || NO_TROUBLE.test(line)) continue;
    for (let near = at - AROUND.before; near <= at + AROUND.after; near++) show(near);
  }
  return [...shown]
    .sort(([a], [b]) => a - b)
    .map(([at, line]) => (at === 0 || shown.has(at - 1) ? line : `…\n${line}`))
    .join('\n');
}
