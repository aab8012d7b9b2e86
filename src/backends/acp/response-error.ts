import { isRecord } from '../../system/json';

const NAMES_AN_ERROR = /(?:^|[_/.])(?:error|failure)$|[a-z](?:Error|Failure)$/;
const DEEPEST = 4;

/**
 * The error in the `_meta` of a prompt's response. ACP has no stop reason for a failure, so some agents answer
 * `end_turn` and put it there, each under names of its own.
 */
export function errorIn(meta: unknown, depth = 1): string | undefined {
  if (!isRecord(meta) || depth > DEEPEST) return undefined;
  return Object.entries(meta)
    .map(([name, value]) => (NAMES_AN_ERROR.test(name) ? textOf(value) : errorIn(value, depth + 1)))
    .find(Boolean);
}

function textOf(error: unknown): string | undefined {
  if (!isRecord(error)) return typeof error === 'string' ? error.trim() : undefined;
  if (error.severity === 'warning' || error.severity === 'info') return undefined;
  const parts = [error.title, error.message, error.details].filter((part) => typeof part === 'string');
  return parts.length > 0 ? parts.join(' ') : Object.keys(error).length > 0 ? JSON.stringify(error) : undefined;
}
