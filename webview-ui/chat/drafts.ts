import type { Attachment } from '../../src/chat/mail';
import type { Address, Draft } from '../../src/vscode/chat/protocol';
import { Store } from '../shared/store';
import { isPastedImage } from './images';

export const NO_DRAFT: Draft = { text: '', attachments: [] };

const drafts = new Map<string, Store<Draft>>();

/** An agent's unsent message. It is kept in the page's local storage, which outlasts the tab and the window. */
export function draftOf({ folder, agent }: Address): Store<Draft> {
  const key = `cadre.draft.v1 ${agent} ${folder}`;
  const known = drafts.get(key);
  if (known) return known;
  const draft = new Store(load(key));
  draft.subscribe(() => save(key, draft.get()));
  drafts.set(key, draft);
  return draft;
}

export function samePlace(a: Attachment, b: Attachment): boolean {
  return a.path === b.path && a.startLine === b.startLine && a.endLine === b.endLine;
}

export function withAttachment(draft: Draft, attachment: Attachment): Draft {
  return { ...draft, attachments: [...draft.attachments.filter((held) => !samePlace(held, attachment)), attachment] };
}

/** One draft after another, such as a message that could not be sent and whatever was typed since. */
export function joined(first: Draft, second: Draft): Draft {
  const text = [first.text, second.text].filter(Boolean).join('\n');
  return second.attachments.reduce(withAttachment, { ...first, text });
}

/** The text to send, or nothing if the draft is not fit to go. Mail needs words, but an image may be the whole message. */
export function wordsOf({ text, attachments }: Draft): string {
  return text.trim() || (attachments.some(isPastedImage) ? 'See the attached image.' : '');
}

function isDraft(value: unknown): value is Draft {
  if (typeof value !== 'object' || value === null) return false;
  return (
    'text' in value && typeof value.text === 'string' && 'attachments' in value && Array.isArray(value.attachments)
  );
}

// A browser may refuse storage, or have it full. The draft then lasts as long as the tab.
function load(key: string): Draft {
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(key) ?? 'null');
    return isDraft(stored) ? stored : NO_DRAFT;
  } catch (error) {
    console.warn('Cadre could not read a draft.', error);
    return NO_DRAFT;
  }
}

function save(key: string, draft: Draft): void {
  try {
    if (draft.text === '' && draft.attachments.length === 0) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(draft));
  } catch (error) {
    console.warn('Cadre could not store a draft.', error);
  }
}
