import type { Environment } from './child';

/** The spelling that `env` has for an upper-case name. Windows ignores case, and usually writes `Path`. */
export function variableName(env: Environment, name: string): string {
  if (process.platform !== 'win32') return name;
  return Object.keys(env).find((key) => key.toUpperCase() === name) ?? name;
}
