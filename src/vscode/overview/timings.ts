import { Cron } from 'croner';

/** The part of `schedule_event`'s input that says when. */
export type When = { delay_seconds: number } | { at: string } | { recurring_seconds: number } | { cron: string };

/** One way for a person to say when an event fires. */
interface Timing {
  label: string;
  prompt: string;
  example: string;
  /** Absent for text that says no such thing. */
  parse(text: string, now: Date): When | undefined;
}

const UNIT_SECONDS: Record<string, number | undefined> = { s: 1, m: 60, h: 3600, d: 86_400 };
const AMOUNT = /(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?)\s*/g;

function secondsIn(text: string): number | undefined {
  const lower = text.toLowerCase();
  if (lower.replace(AMOUNT, '') !== '') return undefined;
  const parts = [...lower.matchAll(AMOUNT)].map(
    ([, amount, unit = '']) => Number(amount) * (UNIT_SECONDS[unit.charAt(0)] ?? 0),
  );
  return Math.round(parts.reduce((sum, part) => sum + part, 0)) || undefined;
}

/** In local time. Without a date it is the next time that the clock shows it. */
function momentIn(text: string, now: Date): Date | undefined {
  const [, day, hours, minutes] = /^(?:(\d{4}-\d\d-\d\d)[ T])?([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  if (hours === undefined) return undefined;
  const at = new Date(day === undefined ? now : `${day}T12:00`);
  // Date takes 30 February for a day in March.
  if (day !== undefined && at.getDate() !== Number(day.slice(-2))) return undefined;
  at.setHours(Number(hours), Number(minutes), 0, 0);
  if (day === undefined && at <= now) at.setDate(at.getDate() + 1);
  return at > now ? at : undefined;
}

function everFires(pattern: string, now: Date): boolean {
  // Croner takes text with a colon for a date.
  if (pattern.includes(':')) return false;
  try {
    return new Cron(pattern).nextRun(now) !== null;
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) return false;
    throw error;
  }
}

export const TIMINGS: Timing[] = [
  {
    label: 'After a delay',
    prompt: 'How long from now',
    example: '1h 30m',
    parse(text: string): When | undefined {
      const seconds = secondsIn(text);
      return seconds === undefined ? undefined : { delay_seconds: seconds };
    },
  },
  {
    label: 'At a time',
    prompt: 'A local time that is still to come',
    example: '14:30 or 2030-01-31 09:00',
    parse(text: string, now: Date): When | undefined {
      const at = momentIn(text, now);
      return at && { at: at.toISOString() };
    },
  },
  {
    label: 'Every day',
    prompt: 'A local time',
    example: '02:00',
    parse(text: string): When | undefined {
      const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
      return hours === undefined ? undefined : { cron: `${Number(minutes)} ${Number(hours)} * * *` };
    },
  },
  {
    label: 'Every so often',
    prompt: 'How far apart',
    example: '15m',
    parse(text: string): When | undefined {
      const seconds = secondsIn(text);
      return seconds === undefined ? undefined : { recurring_seconds: seconds };
    },
  },
  {
    label: 'By cron',
    prompt: 'Minute, hour, day, month and weekday',
    example: '0 9 * * 1-5',
    parse: (cron, now) => (everFires(cron, now) ? { cron } : undefined),
  },
];
