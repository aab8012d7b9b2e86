import leven from 'leven';

/** ` Did you mean "plan"?`, or nothing when no candidate is close. */
export function didYouMean(typed: string, candidates: Iterable<string>): string {
  // The distance takes quadratic time, and nobody mistypes a name this long.
  if (typed.length > 200) return '';
  let best: string | undefined;
  let least = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) >= least) continue;
    const distance = leven(typed.toLowerCase(), candidate.toLowerCase());
    if (distance < least && distance < typed.length) [best, least] = [candidate, distance];
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}
