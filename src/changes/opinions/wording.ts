import type { Choice, Entry, Review } from '../events';

export function remarkText({ path, startLine, endLine, text }: Review['comments'][number]): string {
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

export function verdictLine({ reviewer, verdict }: Pick<Review, 'reviewer' | 'verdict'>): string {
  return `Its reviewer, ${reviewer}, ${VERDICTS[verdict]}.`;
}

/** A review, and for an objection what the author had said before it. */
export function bothSides(review: Review): string {
  const { verdict, report } = review;
  const author = verdict === 'objected' && report !== '' && `Its author says:\n${report}`;
  return [verdictLine(review), reviewText(review), author].filter(Boolean).join('\n');
}

/** How one attempt did, as in "passed, 12 lines (B to the judge)". */
export function entryText({ lines, label, shortfall }: Pick<Entry, 'lines' | 'label' | 'shortfall'>): string {
  if (lines === undefined) return shortfall ?? '';
  return `It passed, with ${lines} changed ${lines === 1 ? 'line' : 'lines'}.${label ? ` The judge knew it as ${label}.` : ''}`;
}

export function choiceText({ winner, reasons, entries }: Choice): string {
  const others = entries
    .filter(({ change }) => change !== winner)
    .map((entry) => `${entry.change} (${entry.backend}): ${entryText(entry)}`);
  return [
    `It was chosen from ${entries.length} attempts. ${reasons}`,
    'The others have ended, will not land, and need nothing more.',
    ...others,
  ].join('\n  ');
}
