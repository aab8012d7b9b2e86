import fs from 'node:fs';
import type { Launch } from '../system/child';
import { codeOf, messageOf } from '../system/errors';
import { redact } from '../system/redact';
import { BackendError } from './contract';

/** Why the system would not start a program, in the user's terms. */
export function startFailure(error: unknown, { command, cwd, env }: Launch): BackendError {
  const missing = codeOf(error) === 'ENOENT' && fs.existsSync(cwd);
  const causes: Record<string, string> = {
    ENOENT: missing ? `it was not found on PATH (${env.PATH ?? ''})` : `its folder ${cwd} does not exist`,
    EACCES: 'it is not executable',
    E2BIG: 'its arguments are too long. A long prompt needs "input: stdin"',
  };
  const message = redact(`"${command}" could not start: ${causes[codeOf(error) ?? ''] ?? messageOf(error)}.`);
  return new BackendError({ kind: missing ? 'missing' : 'failed', message });
}
