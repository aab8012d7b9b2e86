import { createClock } from '@sinonjs/fake-timers';
import type { Clock } from '../../src/system/clock';
import { until } from './until';

export const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];

/** A clock to hand to a host or a backend. It starts at the real time, and stands still unless the test moves it. */
export class TestClock implements Clock {
  private readonly timers = createClock(Date.now());

  now = () => this.timers.now;

  after(ms: number, expire: () => void) {
    const timer = this.timers.setTimeout(expire, ms);
    return { dispose: () => this.timers.clearTimeout(timer) };
  }

  every(ms: number, tick: () => void) {
    const timer = this.timers.setInterval(tick, ms);
    return { dispose: () => this.timers.clearInterval(timer) };
  }

  /** Each timer that comes due fires at its own time. */
  async advance(ms: number) {
    await this.timers.tickAsync(ms);
  }

  /** As when the machine sleeps: each timer that comes due fires once, at the end. */
  jump(ms: number) {
    this.timers.jump(ms);
  }

  /** As `until`, but `stepMs` pass after each probe that fails. For a wait whose start the test cannot see. */
  advanceUntil<T>(what: string, probe: () => T | Promise<T>, stepMs = SECOND) {
    return until(what, async () => (await probe()) || void (await this.advance(stepMs)));
  }
}
