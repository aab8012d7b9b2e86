import { ModelError } from '../../builtin/models/model';
import { messageOf } from '../../system/errors';
import { redact } from '../../system/redact';
import { BackendError, type SignInMethod } from '../contract';

export const NO_MODEL =
  'The built-in agent has no model. Run "Cadre: Choose Model" in VS Code, or set builtin.model, for example to anthropic/claude-sonnet-4-6.';

const KEY_METHOD = 'api-key:';

/** The address that a `sign-in` fault of the built-in agent wants a key for. */
export function keyAddressOf(methods: readonly SignInMethod[]): string | undefined {
  return methods.find(({ id }) => id.startsWith(KEY_METHOD))?.id.slice(KEY_METHOD.length);
}

export function backendError(error: unknown): BackendError {
  if (error instanceof BackendError) return error;
  const problem = error instanceof ModelError ? error.problem : undefined;
  const said = redact(messageOf(error));
  const waitMs = problem?.kind === 'transient' && !said.includes('Try again in') ? problem.retryAfterMs : undefined;
  const message = waitMs === undefined ? said : `${said} Try again in ${Math.ceil(waitMs / 1000)} s.`;
  if (problem?.kind !== 'key')
    return new BackendError({ kind: problem?.kind === 'missing' ? 'missing' : 'failed', message });
  const method = { id: KEY_METHOD + problem.address, name: 'Set API Key', inTerminal: false };
  return new BackendError({ kind: 'sign-in', message, methods: [method] });
}
