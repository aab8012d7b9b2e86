import type { CodeOptions } from '../../../config/code';

/** The plugin's options, with their defaults filled in. */
export interface CodeSettings extends CodeOptions {
  waitSeconds: number;
  maxOutputCharacters: number;
}

const CELL_SECONDS = 30;

export function withDefaults(options: CodeOptions): CodeSettings {
  return {
    ...options,
    waitSeconds: options.waitSeconds ?? 30,
    maxOutputCharacters: options.maxOutputCharacters ?? 30_000,
  };
}

/** How long a Python cell may run. */
export function cellSeconds(asked: number | undefined, { maxCommandSeconds }: CodeOptions): number {
  return Math.min(asked ?? CELL_SECONDS, maxCommandSeconds ?? Infinity);
}
