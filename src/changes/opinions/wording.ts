import type { Choice, Entry, Review } from '../events';
import type { ChangeView } from '../view';

function remarkText({ path, startLine, endLine, text }: Review['comments'][number]): string {
  return `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ''}: ${text}`;
}

/** What a reviewer has said, with its comments as a list. */
export function reviewText({ summary, comments }: Pick<Review, 'summary' | 'comments'>): string {
  return [summary, ...comments.map((comment) => `- ${remarkText(comment)}`)].filter(Boolean).join('\n');
}

const VERDICTS: Record<Review['verdict'], string> = {
  approved: 'has approved it',
  objected: 'asks for changes',
  none: 'gave no verdict',
};

function verdictLine({ reviewer, verdict }: Pick<Review, 'reviewer' | 'verdict'>): string {
  return `Its reviewer, ${reviewer}, ${VERDICTS[verdict]}.`;
}

/** A review, and for an objection what the author had said before it. */
export function bothSides(review: Review): string {
  const { verdict, report } = review;
  const author = verdict === 'objected' && report !== '' && `Its author says:\n${report}`;
  return [verdictLine(review), reviewText(review), author].filter(Boolean).join('\n');
}

/** How one attempt did. */
function entryText({ lines, label, shortfall }: Pick<Entry, 'lines' | 'label' | 'shortfall'>): string {
  if (lines === undefined) return shortfall ?? '';
  return `It passed, with ${lines} changed ${lines === 1 ? 'line' : 'lines'}.${label ? ` The judge knew it as ${label}.` : ''}`;
}

export function choiceText({ winner, reasons, entries }: Choice): string {
  const others = entries
    .filter(({ change }) => change !== winner)
    .map((entry) => `- ${entry.change} (${entry.backend}): ${entryText(entry)}`);
  return [
    `It was chosen from ${entries.length} attempts. ${reasons}`,
    'The others have ended, will not land, and need nothing more.',
    ...others,
  ].join('\n  ');
}

/** What the reviewer has said of each change that still counts, led by the change's `name`. */
export function reviewsIn(changes: ChangeView[], name: 'id' | 'agent'): { text: string; verdict: Review['verdict'] }[] {
  return changes.flatMap((change) => {
    const { status, review } = change;
    if (!review || status === 'discarded' || status === 'undone') return [];
    const notes = [review.round > 1 && `round ${review.round}`, !review.isCurrent && 'worked on since'].filter(Boolean);
    const text = `${change[name]}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}: ${bothSides(review)}`;
    return { text, verdict: review.verdict };
  });
}

/** One task that several agents have tried. */
export interface ContestText {
  title: string;
  attempts: { change: string; backend: string; isChosen: boolean; text: string }[];
  /** Why one was chosen. */
  reasons: string;
}

export function contestsIn(changes: ChangeView[]): ContestText[] {
  const contests = new Set(changes.flatMap(({ rival }) => rival?.contest ?? []));
  return [...contests].map((contest) => {
    const own = changes.filter(({ rival }) => rival?.contest === contest);
    const { title = '', choice } = own[0] ?? {};
    const entries =
      choice?.entries ??
      own.map(({ id, rival, status }) => ({ change: id, backend: rival?.backend ?? '', shortfall: status }));
    const attempts = entries.map((entry) => {
      const { change, backend } = entry;
      return { change, backend, isChosen: change === choice?.winner, text: entryText(entry) };
    });
    return { title, attempts, reasons: choice?.reasons ?? 'None has been chosen.' };
  });
}
