import { oneLine } from '../../system/excerpt';
import type { Change } from '../state';

export const CONVENTIONAL = /^[a-z]+(?:\([^)]*\))?!?: \S/;
const SUBJECT_LENGTH = 72;
/** Whether an author's subject is too long is for the repository's own rules to say. */
const LONGEST_SUBJECT = 200;
/** With its key, a trailer stays within the 100 characters that commitlint allows. */
const TRAILER_LENGTH = 80;

/** The type of a conventional commit, by the words of its task. The first that matches counts. */
const TYPES = Object.entries({
  fix: /^(?:fix|repair|correct|resolve|handle)/,
  style: /^(?:re)?format|^lint|\bformatter\b/,
  refactor: /^(?:refactor|rename|move|split|simplify|extract|clean)/,
  docs: /^document|\b(?:docs?|documentation|readme|changelog)\b/,
  test: /^test\b|^\w+ (?:\w+ ){0,2}tests?\b/,
  feat: /^(?:add|implement|create|support|introduce|build|write)/,
});

/** Marks the commit that holds the user's uncommitted work, wherever a rebase takes it. */
export const UNCOMMITTED_TRAILER = 'Cadre-Snapshot: uncommitted work';

export function trailerOf({ id }: Pick<Change, 'id'>): string {
  return `Cadre-Change: ${id}`;
}

/** The id of the change that a commit with this message holds. */
export function changeIn(message: string): string | undefined {
  return /^Cadre-Change: (\S+)$/m.exec(message)?.[1];
}

/** The message that a change lands with, which the user's `commit-msg` hook may have edited. */
export function commitMessage(change: Change): string {
  const { hooked, head } = change;
  const draft = draftMessage(change);
  return hooked?.head === head && hooked.draft === draft ? hooked.message : draft;
}

/** What its author or the user wrote, or else a subject made from its task, with Cadre's trailers. */
export function draftMessage(change: Change, written = change.message ?? change.commitMessage): string {
  const { agent, task, run } = change;
  // Cadre finds its landings by their trailers, so no line of an agent's may pass for one.
  const [subject = '', ...body] = (written ?? '')
    .trim()
    .split(/\r?\n/)
    .filter((line) => !/Cadre-\w+:/.test(line));
  const trailers = [
    task !== undefined && `Cadre-Task: ${oneLine(task, TRAILER_LENGTH)}`,
    `Cadre-Agent: ${oneLine(agent, TRAILER_LENGTH)}`,
    run !== undefined && `Cadre-Run: ${run}`,
    trailerOf(change),
  ];
  const parts = [
    oneLine(subject, LONGEST_SUBJECT) || subjectFor(change),
    body.join('\n').trim(),
    trailers.filter(Boolean).join('\n'),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** The first sentence of a task, in the style of the repository's commits. */
export function subjectFor(change: Pick<Change, 'title' | 'task' | 'agent' | 'isConventional'>): string {
  const { title, task, agent, isConventional } = change;
  if (CONVENTIONAL.test(title)) return shortened(title);
  const [sentence = ''] = title.replace(/^[#>*\s-]+/, '').split(/[.!?:](?:\s|$)/);
  // "Format" says little, and a command says nothing, without the name of the task.
  const isBare =
    task !== undefined && sentence.split(' ').length < 3 && !sentence.toLowerCase().includes(task.toLowerCase());
  const words = !/\p{L}/u.test(sentence) ? `Update for ${task ?? agent}` : isBare ? `${sentence} (${task})` : sentence;
  if (!isConventional) return shortened(words);
  const about = [words, task ?? agent].map((text) => text.toLowerCase());
  const type = about.flatMap((text) => TYPES.filter(([, pattern]) => pattern.test(text)))[0]?.[0] ?? 'chore';
  return shortened(`${type}: ${words.replace(/^\p{Lu}+/u, (capitals) => capitals.toLowerCase())}`);
}

/** Whole words only, and no punctuation at the end. */
function shortened(subject: string): string {
  const line = oneLine(subject, SUBJECT_LENGTH);
  return line.replace(/ \S*…$/, '').replace(/[\s.,;:…]+$/, '');
}
