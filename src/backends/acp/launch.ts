import type { SharedServer } from '../../plugins/mcp/shared';
import type { Launch } from '../../system/child';
import { BackendError, type BackendContext } from '../contract';
import type { Preset, Program } from './preset';
import type { Timeouts } from './timeouts';

/** What every part of one agent's backend works from. */
export interface Setup {
  preset: Preset;
  context: BackendContext;
  timeouts: Timeouts;
  /** The user's MCP servers that this agent gets. */
  shared?: SharedServer[];
}

export interface AgentLaunch extends Launch {
  program: Program;
}

export async function agentLaunch({ preset, context, shared = [] }: Setup): Promise<AgentLaunch> {
  const program = await preset.locate(context);
  if (program.kind === 'missing') throw new BackendError(program);
  const additions = await preset.prepare?.(context, shared);
  return {
    program,
    command: program.command,
    args: [...program.args, ...(additions?.args ?? [])],
    cwd: program.cwd ?? context.cwd,
    env: { ...context.env, ...program.env, ...additions?.env },
  };
}
