import { structuredPatch } from 'diff';
import type { FileDiff, PermissionRequest } from '../../permissions/action';
import { describeWish } from '../../permissions/describe';
import type { Ruling } from '../../permissions/gate';
import type { Card } from './state';
import { escape, publishable } from './text';

const BODY_LIMIT = 8000;
const NOTE_LIMIT = 500;
const DIFF_MS = 200;

/** `asker` names the agent, and `folder` where it works. */
export function cardFor(request: PermissionRequest, asker: string, folder: string): Card {
  const whole = [describeWish(request), ...(request.diffs ?? []).map(diffText)].join('\n\n');
  // Marks that reorder or hide text could make one command read as another.
  const visible = whole.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, '\uFFFD');
  const body = publishable(visible, BODY_LIMIT);
  const needsFields = request.action.kind === 'question' && request.action.fields.length > 0;
  const notes = [
    body !== visible &&
      '⚠ Part of this is hidden here, because it holds a secret or is too long. The editor shows all of it.',
    needsFields && `Answer in the editor, or with "cadre answer ${request.id}".`,
    request.reason,
    request.always !== undefined && `"Always allow" covers ${request.always}.`,
  ];
  return {
    request: request.id,
    title: `*${escape(asker)}* in ${escape(folder)} wants to`,
    body,
    notes: notes.flatMap((note) => (note ? publishable(note, NOTE_LIMIT) : [])),
    canAlways: request.always !== undefined,
    ...(needsFields && { needsFields }),
  };
}

export const WITHDRAWN = 'Withdrawn: the agent no longer waits for this.';

export function verdictOf({ allowed, by, who }: Ruling): string {
  if (by === 'withdrawn') return WITHDRAWN;
  const where = by === 'rule' ? 'by a rule' : who === undefined ? 'outside Slack' : `by ${who}`;
  return `${allowed ? '✅ Allowed' : '⛔ Denied'} ${where}.`;
}

function diffText({ path, oldText = '', newText }: FileDiff): string {
  const patch = structuredPatch(path, path, oldText, newText, '', '', { context: 2, timeout: DIFF_MS });
  const lines = patch?.hunks.map((hunk) => hunk.lines.join('\n')).join('\n…\n') ?? `+${newText}`;
  return `${path}\n${lines.replaceAll('\r\n', '\n')}`;
}
