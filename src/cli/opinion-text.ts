import { contestsIn, reviewsIn } from '../changes/opinions/wording';
import type { ChangeView } from '../changes/view';
import { table } from './output';

export function reviewLines(changes: ChangeView[]): string[] {
  return reviewsIn(changes, 'id').map(({ text }) => text.replaceAll('\n', '\n  '));
}

/** For each task that several agents have tried, a row for each attempt and the reasons for the choice. */
export function attemptLines(changes: ChangeView[]): string[] {
  return contestsIn(changes).flatMap(({ title, attempts, reasons }) => {
    const rows = attempts.map(({ change, backend, isChosen, text }) => [isChosen ? '*' : '', change, backend, text]);
    const outcome = attempts.some(({ isChosen }) => isChosen) ? `* was chosen. ${reasons}` : reasons;
    return [title, `${table(rows)}\n${outcome}`.replace(/^/gm, '  ')];
  });
}
