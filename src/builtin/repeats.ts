import { createHash } from 'node:crypto';

export const WARN_AT = 3;
export const STOP_AT = 5;
const LONGEST_CYCLE = 3;

/** Notices a model that goes in circles: the same calls with the same results, alone or in a short cycle. */
export class Repeats {
  private steps: string[] = [];

  /** How many times in a row the cycle that ends with this step has now happened. */
  add(step: unknown): number {
    const digest = createHash('sha1').update(JSON.stringify(step)).digest('hex');
    const steps = (this.steps = [digest, ...this.steps].slice(0, LONGEST_CYCLE * STOP_AT));
    let most = 1;
    for (let period = 1; period <= LONGEST_CYCLE; period++) {
      const matching = steps.findIndex((seen, age) => seen !== steps[age + period]);
      most = Math.max(most, 1 + Math.floor(matching / period));
    }
    return most;
  }

  reset(): void {
    this.steps = [];
  }
}
