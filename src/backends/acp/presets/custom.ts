import path from 'node:path';
import type { Environment } from '../../../system/child';
import { findProgram } from '../../../system/find-program';
import { expandHome } from '../../../system/paths';
import type { Preset } from '../preset';
import { whereCadreLooked } from './locate';
import { callNamed } from './tool-name';

export interface CustomDefinition {
  command: string;
  args?: string[];
  env?: Environment;
  /** Relative to the agent's folder. */
  cwd?: string;
}

/** One of the user's own agents, of which Cadre knows only what the protocol says. */
export function customPreset(label: string, definition: CustomDefinition): Preset {
  const { args = [], env = {} } = definition;
  const [command, cwd] = [expandHome(definition.command), expandHome(definition.cwd ?? '.')];
  return {
    label,
    waitsForMcp: false,
    async locate(folder) {
      const where = { cwd: path.resolve(folder.cwd, cwd), env: { ...folder.env, ...env } };
      const found = await findProgram(command, where);
      if (found) {
        const downloads = /^(npx|bunx|uvx)$/.test(path.parse(found).name);
        return { kind: 'program', command: found, args, env, cwd: where.cwd, installed: true, downloads };
      }
      const looked =
        path.basename(command) === command
          ? whereCadreLooked(where)
          : `Cadre looked for an executable file at ${path.resolve(where.cwd, command)}.`;
      return { kind: 'missing', message: `${label} needs "${command}", which was not found. ${looked}` };
    },
    cadreCall: (call, server) => callNamed(`mcp__${server}__`, call.name, call),
  };
}
