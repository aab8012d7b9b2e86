import fs from 'node:fs/promises';
import type { SharedServer } from '../../builtin/plugins/mcp/shared';
import type { Environment, Launch } from '../../system/child';
import { BackendError, type BackendContext } from '../contract';
import { isTrusted } from '../project/screening';
import { stateFile } from '../state-file';
import type { Additions, Preset, Program } from './preset';
import type { Timeouts } from './timeouts';

/** What every part of one agent's backend works from. */
export interface Setup {
  preset: Preset;
  context: BackendContext;
  timeouts: Timeouts;
  /** The user's MCP servers that this agent gets. */
  shared?: SharedServer[];
  /** As in `Start`. Absent: that of `context`. */
  usersEnv?: Environment;
}

export interface AgentLaunch extends Launch {
  program: Program;
}

/** The agent's program, speaking ACP. To sign in or check its account, it starts where no repository's files are. */
export async function agentLaunch({ preset, context }: Setup, purpose: 'work' | 'account'): Promise<AgentLaunch> {
  const program = await preset.locate(context);
  if (program.kind === 'missing') throw new BackendError(program);
  // npx takes its registry, its options, the `devEngines` that it demands and even the package from the project that it
  // starts in, so it gets an empty one. Its `--prefix` would also reach the npm that the agent runs. A conversation is
  // told its folder over ACP, wherever the process started.
  // The user's own npx line, which has no `install`, may mean a package of a project that they trust.
  const isApart = program.downloads && (program.install !== undefined || !isTrusted(context));
  const startsElsewhere = purpose === 'account' || isApart;
  if (startsElsewhere) await fs.mkdir(context.stateDir, { recursive: true, mode: 0o700 });
  if (isApart) await stateFile(context, 'package.json', '{}\n');
  const cwd = program.cwd ?? (startsElsewhere ? context.stateDir : context.cwd);
  const { command, args } = program;
  return extended({ program, command, args, cwd, env: { ...context.env, ...program.env } }, preset.prepare?.(context));
}

export function extended(launch: AgentLaunch, { args = [], env }: Additions = {}): AgentLaunch {
  return { ...launch, args: [...launch.args, ...args], env: { ...launch.env, ...env } };
}
