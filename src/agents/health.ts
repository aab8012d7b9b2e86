import type { Settings } from '../config/settings';
import { oneLine } from '../system/excerpt';

const LINES_READ = 3;

export interface Signs {
  /** It is starting or in a turn, and waits for no person. */
  working: boolean;
  /** It is a terminal agent, whose program lives on between turns. */
  hasScreen: boolean;
  /** Its turn is held up in its own terminal. */
  asksInTerminal?: boolean;
  silentSeconds: number;
  /** The end of its screen, or of its last message or notice. */
  lastWords(): string;
}

/** What signs of life add to an agent's health. Empty when there is nothing to say. */
export interface Diagnosis {
  health?: 'running' | 'waiting' | 'stuck' | 'error';
  quiet?: true;
  symptom?: string;
}

export function diagnose(signs: Signs, { idleWarning, idleCritical, errorPatterns }: Settings['health']): Diagnosis {
  const { working, hasScreen, silentSeconds } = signs;
  if (!working && !hasScreen) return {};
  if (signs.asksInTerminal) return { health: 'waiting', symptom: 'It waits for you in its terminal.' };
  if (silentSeconds < idleWarning) return working ? {} : { health: 'running' };
  const quiet = working && ({ quiet: true } as const);
  const lines = signs
    .lastWords()
    .split('\n')
    .filter((line) => line.trim() !== '');
  const complaint = lines
    .slice(-LINES_READ)
    .findLast((line) => errorPatterns.some((pattern) => reports(line, pattern)));
  const last = complaint === undefined ? '' : oneLine(complaint, 200);
  if (working && silentSeconds >= idleCritical) {
    return {
      ...quiet,
      health: 'stuck',
      symptom: `No sign of life for over ${idleCritical} seconds.${last && ` It last said: ${last}`}`,
    };
  }
  return { ...quiet, ...(last && { health: 'error', symptom: `It went quiet after: ${last}` }) };
}

/** A phrase counts anywhere. A single word counts only as a program reports it: leading the line, or before a colon. */
function reports(line: string, pattern: string): boolean {
  const [text, wanted] = [line.toLowerCase(), pattern.toLowerCase()];
  if (/\s/.test(wanted)) return text.includes(wanted);
  const bare = text.replace(/^[^\p{L}\p{N}]+/u, '');
  return text.includes(`${wanted}:`) || (bare.startsWith(wanted) && !/^\p{L}/u.test(bare.slice(wanted.length)));
}
