import path from 'node:path';
import type { Environment } from './child';

/** The spelling that `env` has for an upper-case name. Windows ignores case, and usually writes `Path`. */
export function variableName(env: Environment, name: string): string {
  if (process.platform !== 'win32') return name;
  return Object.keys(env).find((key) => key.toUpperCase() === name) ?? name;
}

/** An entry such as `./node_modules/.bin` would find programs in whatever folder a command starts in, an agent's included. */
export function withAbsolutePath(env: Environment): Environment {
  const name = variableName(env, 'PATH');
  const folders = env[name]?.split(path.delimiter).filter((folder) => path.isAbsolute(folder.replace(/^"/, '')));
  return folders ? { ...env, [name]: folders.join(path.delimiter) } : env;
}
