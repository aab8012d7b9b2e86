import { distinct, linesOf, type Candidate, type Detected } from './detect';
import type { Line } from './project';

const NO_SETUP: Line = { line: '', source: '' };

/** What to try. A line that was `given` by hand wins over one that is `set`, and detection only fills in what is left. */
export function candidatesFor(detected: Detected, set: Partial<Candidate>, given: Partial<Candidate>): Candidate[] {
  const [setup, verify] = [given.setup ?? set.setup, given.verify ?? set.verify];
  if (!verify) {
    const found = detected.candidates.map((candidate) => ({ ...candidate, ...(setup && { setup }) }));
    return distinct(found, linesOf);
  }
  // Settings that work as they are need no set-up added.
  const setups = setup ? [setup] : [...(given.verify ? [] : [NO_SETUP]), ...detected.setups];
  return distinct(
    setups.map((each) => ({ setup: each, verify })),
    linesOf,
  );
}
