import { bothSides, entryText } from '../changes/opinions/wording';
import type { ChangeView } from '../changes/view';
import { table } from './output';

/** What the reviewer has said of each change that still counts. */
export function reviewLines(changes: ChangeView[]): string[] {
  return changes.flatMap(({ id, status, review }) => {
    if (!review || status === 'discarded' || status === 'undone') return [];
    const [verdict, ...rest] = bothSides(review).split('\n');
    const notes = [review.round > 1 && `round ${review.round}`, !review.isCurrent && 'it was worked on since'];
    const head = `${id}${notes.some(Boolean) ? ` (${notes.filter(Boolean).join(', ')})` : ''}: ${verdict}`;
    return [head, ...rest.map((line) => `  ${line}`)];
  });
}

/** For each task that several agents have tried, a row for each attempt and the reasons for the choice. */
export function attemptLines(changes: ChangeView[]): string[] {
  const contests = new Set(changes.flatMap(({ rival }) => rival?.contest ?? []));
  return [...contests].flatMap((contest) => {
    const attempts = changes.filter(({ rival }) => rival?.contest === contest);
    const { title = '', choice } = attempts[0] ?? {};
    const rows = choice
      ? choice.entries.map((entry) => [
          entry.change === choice.winner ? '*' : '',
          entry.change,
          entry.backend,
          entryText(entry),
        ])
      : attempts.map(({ id, rival, status }) => ['', id, rival?.backend ?? '', status]);
    const outcome = choice ? `* was chosen. ${choice.reasons}` : 'None has been chosen.';
    return [title, ...`${table(rows)}\n${outcome}`.split('\n').map((line) => `  ${line}`)];
  });
}
