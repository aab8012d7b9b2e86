import path from 'node:path';
import { processBackend } from '../backends/process/backend';
import { processDefinition, type ProcessDefinition } from '../config/backends';
import { checked } from './checked';
import { StandaloneBackend } from './standalone';

export type { BackendResult, Prompt, RunOptions, StandaloneBackend, StreamEvent } from './standalone';

export interface ProcessBackendOptions extends Omit<ProcessDefinition, 'kind'> {
  kind?: 'process';
  /** Put ahead of every prompt. */
  systemPrompt?: string;
}

/** A plain command as an agent: a new process for each run, whose standard output is the answer. */
export function createProcessBackend({ systemPrompt, ...options }: ProcessBackendOptions): StandaloneBackend {
  const definition = checked('createProcessBackend', processDefinition, { ...options, kind: 'process' });
  return new StandaloneBackend(processBackend(path.basename(definition.command), definition), { systemPrompt });
}
