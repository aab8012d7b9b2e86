import path from 'node:path';
import { abilityToConfine } from '../agents/confine';
import type { Job, TurnJob } from '../remote/protocol';
import type { NoSandbox } from '../sandbox/availability';
import type { Machine } from './machine';

/** Why this machine cannot do a job, if it cannot. */
export async function whyUnable(machine: Machine, job: Job): Promise<string | undefined> {
  const missing = job.kind === 'turn' ? await missingProgram(machine, job) : undefined;
  if (missing !== undefined) return missing;
  const lack = await missingSandbox(machine, job);
  return (
    lack &&
    `Code that a sandboxed agent has written runs only in a sandbox. ${lack.reason}${lack.command ? ` Run: ${lack.command}` : ''}`
  );
}

/** A backend that is known by its name was found when the runner started, and a program of the project's own is not there yet. */
async function missingProgram(machine: Machine, { backend }: TurnJob): Promise<string | undefined> {
  const { definition } = backend;
  const command = definition && 'command' in definition ? definition.command : '';
  if (!definition || (/[\\/]/.test(command) && !path.isAbsolute(command))) return undefined;
  const found = await machine.backendFor(backend).detect({ cwd: machine.stateDir, env: await machine.environment() });
  return found.available ? undefined : found.reason;
}

async function missingSandbox(machine: Machine, job: Job): Promise<NoSandbox | undefined> {
  const { sandboxes } = machine;
  if (job.kind === 'turn') {
    const backend = machine.backendFor(job.backend);
    const wouldEscape = job.sandbox === 'wanted' && job.hasConfinedWork && backend.needsInSandbox !== undefined;
    const ability = job.sandbox === 'required' || wouldEscape ? await abilityToConfine(backend, sandboxes) : undefined;
    if (ability?.isConfined === false) return ability;
  }
  const { confinement, setup, verify } = job.rules;
  return confinement && [setup, ...verify].some(Boolean) ? sandboxes.whyNot() : undefined;
}
