import { InvalidArgumentError, Option, type Command } from 'commander';
import { PERMISSION_MODES } from '../config/backends';
import { MOST_ATTEMPTS } from '../config/landing';
import type { Flags } from './session';

/** Runs a command's body with its own options and the global ones, and keeps its exit code. */
export async function finish(command: Command, run: (flags: Flags) => Promise<number>): Promise<void> {
  process.exitCode = await run(command.optsWithGlobals<Flags>());
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const UNITS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

export function seconds(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([smhd]?)$/.exec(text) ?? [];
  if (amount === undefined)
    throw new InvalidArgumentError('It must be seconds, or a duration such as 90s, 10m, 2h or 1d.');
  return Number(amount) * (UNITS[unit] ?? 1);
}

export function permission(): Option {
  return new Option('--permission <mode>', 'what happens when no permission rule covers an action').choices(
    PERMISSION_MODES,
  );
}

export function bestOf(what: string): Option {
  const description = `have several backends, such as claude,codex, try ${what}, and keep the best attempt`;
  return new Option('--best-of <backends>', description).argParser((text) => {
    const names = text.split(/[\s,]+/).filter(Boolean);
    if (names.length < 2 || names.length > MOST_ATTEMPTS)
      throw new InvalidArgumentError(`It must name 2 to ${MOST_ATTEMPTS} backends, such as claude,codex.`);
    return names;
  });
}

export function judge(): Option {
  return new Option(
    '--judge <backend>',
    'the agent that chooses the best attempt (default: the smallest diff that passes wins)',
  );
}
