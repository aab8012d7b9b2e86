import { Cron } from 'croner';

// No agent has a code for this, so it goes by the words of the providers that they pass on.
const LIMITED =
  /(?<![\w.:/])429(?!\w|[.:]\d)|rate[ _-]?limit|usage[ _]limit|(?:hit|reached) your (?:\w+ )?limit|(?:hour|daily|weekly|session) limit reached|too many requests|resource[ _]exhausted|quota (?:exceeded|will reset)|exhausted your/i;
const OUTAGE = /(?<![\w.:/])(?:502|503|529)(?!\w|[.:]\d)|overloaded|at capacity|high demand|service unavailable/i;
/** Errors that waiting does not fix. */
const LASTING = /insufficient_quota|credit balance|context (?:length|window|limit)|is too long|request too large/i;

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = String.raw`(\d+(?:\.\d+)?)\s*(ms|milliseconds?|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)(?![a-z])`;
const DELAY = new RegExp(
  String.raw`(?:again|retry|resets?)(?: in| after|[ _-]?(?:after|delay)\W+)\s*((?:${AMOUNT}[, ]*(?:and )?)+)`,
  'i',
);
const CLOCK =
  /(?:resets?|again)(?: at| on)? (?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?)?(\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?/i;
const INSTANT =
  /(?:resets?|again|until)\D{0,12}(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))|limit reached\|(\d{10})\b/i;

/** Whether a failure is a rate limit or an outage, and when that ends, in epoch milliseconds, if the message says. */
export function limitIn(message: string, now: number): { resetsAt?: number } | undefined {
  if (!(LIMITED.test(message) || OUTAGE.test(message)) || LASTING.test(message)) return undefined;
  const resetsAt = afterDelay(message, now) ?? atInstant(message) ?? atClock(message, now);
  if (resetsAt !== undefined && !Number.isNaN(resetsAt)) return { resetsAt };
  // Gemini speaks of billing for a passing limit too, but then it names a time.
  return /billing/i.test(message) ? undefined : {};
}

/** Whether the provider is in trouble, and not the user's allowance used up. */
export function isOutage(message: string): boolean {
  return OUTAGE.test(message) && !LIMITED.test(message);
}

function afterDelay(message: string, now: number): number | undefined {
  const span = DELAY.exec(message)?.[1];
  if (span === undefined) return undefined;
  const units = new Map(Object.entries(UNIT_MS));
  const parts = [...span.toLowerCase().matchAll(new RegExp(AMOUNT, 'g'))].map(
    ([, amount, unit = '']) => Number(amount) * (units.get(/^(?:ms|mil)/.test(unit) ? 'ms' : unit.charAt(0)) ?? 0),
  );
  return now + Math.ceil(parts.reduce((sum, part) => sum + part, 0));
}

function atInstant(message: string): number | undefined {
  const [, iso, seconds] = INSTANT.exec(message) ?? [];
  return iso === undefined ? (seconds === undefined ? undefined : Number(seconds) * 1000) : Date.parse(iso);
}

function atClock(message: string, now: number): number | undefined {
  const [, month = '*', day = '*', hour, minute = '0', half = '', timezone] = CLOCK.exec(message) ?? [];
  if (hour === undefined) return undefined;
  const pattern = `${Number(minute)} ${(Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0)} ${day} ${month} *`;
  try {
    // A time that has only just passed is not tomorrow's.
    return new Cron(pattern, { timezone }).nextRun(new Date(now - 10 * UNIT_MS.m))?.getTime();
  } catch {
    // It is no date, or no time zone that this system knows.
    return undefined;
  }
}
