import path from 'node:path';
import type { BackendSandbox } from '../../../config/sandbox';
import type { Environment } from '../../../system/child';
import { findProgram } from '../../../system/find-program';
import { expandHome } from '../../../system/paths';
import {
  claudeProject,
  codexProject,
  cursorProject,
  geminiProject,
  OPENCODE_UNTRUSTED,
  opencodeProject,
} from '../../project/vendors';
import type { Preset } from '../preset';
import { claudeSession } from './claude-session';
import { mergeIntoVariable } from './json-config';
import { whereCadreLooked } from './locate';
import { serverPassword } from './opencode';
import { callNamed } from './tool-name';

export interface CustomDefinition {
  command: string;
  args?: string[];
  env?: Environment;
  /** Relative to the agent's folder. */
  cwd?: string;
  sandbox?: BackendSandbox;
}

type Precautions = Pick<Preset, 'project' | 'configure' | 'mcpServers' | 'configuresSharedServers'>;

/** What keeps an untrusted folder's configuration from running, and secrets off command lines, by program or package. */
const KNOWN_PROGRAMS: [RegExp, Precautions][] = [
  [
    /^claude-(?:agent|code)-acp$/,
    { project: claudeProject, configure: claudeSession, mcpServers: [], configuresSharedServers: true },
  ],
  [/^codex-acp$/, { project: codexProject }],
  [
    /^gemini(?:-cli)?$/,
    {
      project: geminiProject,
      configure: ({ ignored }) => (ignored ? { env: { GEMINI_CLI_TRUST_WORKSPACE: 'false' }, withoutMcp: true } : {}),
    },
  ],
  [
    /^opencode(?:-ai)?$/,
    {
      project: opencodeProject,
      configure: ({ trusted, launch: { env } }) => ({
        env: {
          ...serverPassword(env),
          ...(!trusted && mergeIntoVariable(env, 'OPENCODE_CONFIG_CONTENT', OPENCODE_UNTRUSTED)),
        },
      }),
    },
  ],
  [/^cursor-agent$/, { project: cursorProject }],
];

/** Goes by the word that names the program: the command, or what a runner such as `npx` or `node` is given. */
function precautionsFor(command: string, args: string[]): Precautions | undefined {
  const isRunner = /^(?:npx|bunx|node|bun)$/.test(path.parse(command).name);
  const word = (isRunner ? args.find((arg) => !arg.startsWith('-')) : command) ?? '';
  const [, inPackage] = /^.*node_modules[\\/](?:@[^\\/]+[\\/]|\.bin[\\/])?([^\\/]+)/.exec(word) ?? [];
  const bare = (inPackage ?? path.basename(word)).replace(/@.*|\.(?:exe|cmd)$/i, '');
  return KNOWN_PROGRAMS.find(([known]) => known.test(bare))?.[1];
}

/** One of the user's own agents. Unless it is a preset's program, Cadre knows only what the protocol says of it. */
export function customPreset(label: string, definition: CustomDefinition): Preset {
  const { args = [], env = {}, sandbox } = definition;
  const [command, cwd] = [expandHome(definition.command), expandHome(definition.cwd ?? '.')];
  const precautions = precautionsFor(command, args);
  return {
    ...precautions,
    label,
    needsInSandbox:
      sandbox &&
      (() =>
        Promise.resolve({
          cache: `own-${label.replace(/\W/g, '_')}`,
          hosts: sandbox.allowedHosts,
          write: sandbox.allowWrite,
          keys: sandbox.env,
          programs: [command, ...args],
        })),
    waitsForMcp: false,
    async locate(folder) {
      const where = { cwd: path.resolve(folder.cwd, cwd), env: { ...folder.env, ...env } };
      const found = await findProgram(command, where);
      if (found) {
        const downloads = /^(npx|bunx|uvx)$/.test(path.parse(found).name);
        // Any other program may need to start in its folder, to find its own files.
        const startsAnywhere =
          precautions && definition.cwd === undefined && !/^(?:node|bun)$/.test(path.parse(found).name);
        return {
          kind: 'program',
          command: found,
          args,
          env,
          cwd: startsAnywhere ? undefined : where.cwd,
          installed: true,
          downloads,
        };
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
