import { codeOf } from '../../system/errors';
import { oneLine } from '../../system/excerpt';
import { isRecord } from '../../system/json';
import { networkFailureOf } from '../../system/network-failure';
import { redact } from '../../system/redact';
import { ModelError, type Model } from './model';

// No provider has a code for this that the others share.
const OVERFLOW =
  /context[_ ](?:length|size|window|limit)|maximum model length|(?:prompt|input) is too long|input token count.{0,40}exceeds|exceeds? (?:the )?token limit|request_too_large/i;
const LIMIT = /"n_ctx":\s*(\d+)|context (?:length|size) (?:is |of |\()(\d+)|> (\d+) maximum|tokens allowed \((\d+)/i;
const BAD_KEY = /API[_ ]key[_ ](?:not valid|invalid|expired)/i;
const TRANSIENT = /overloaded|rate[_ ]limit|server[_ ]error|api_error|terminated|fetch failed|without a finish/i;

/** Sorts whatever a provider threw, or sent in its stream, by what can be done about it. */
export function modelFailure(error: unknown, { name, address }: Pick<Model, 'name' | 'address'>): ModelError {
  if (error instanceof ModelError) return error;
  const fields = isRecord(error) ? error : {};
  const status = typeof fields.statusCode === 'number' && fields.statusCode >= 300 ? fields.statusCode : undefined;
  const body = typeof fields.responseBody === 'string' ? fields.responseBody : '';
  const message = error instanceof Error ? error.message : JSON.stringify(error ?? 'no reason given');
  const cause = codeOf(fields.cause);
  const all = `${message} ${body}`;
  const words = typeof fields.message === 'string' ? fields.message : message;
  const said = redact(oneLine([status && `(${status})`, words || body].filter(Boolean).join(' '), 500)).replace(
    /[.!?]?$/,
    '.',
  );

  if (address !== undefined && (status === 401 || status === 403 || BAD_KEY.test(all))) {
    const advice = 'Run "Cadre: Set API Key" in VS Code, or put a key in the variable that "apiKeyEnv" names.';
    const wish = status === 403 ? `wants an API key that may use ${name}` : 'wants a valid API key';
    return new ModelError(`${address} ${wish}: ${said} ${advice}`, { kind: 'key', address });
  }
  const unreachable = status === undefined ? networkFailureOf(error) : undefined;
  if (unreachable !== undefined) {
    const advice = 'Check the server, your network and any proxy, or choose another model.';
    return new ModelError(`${address ?? name} could not be reached, because ${unreachable}. ${advice}`, {
      kind: 'transient',
    });
  }
  if (status === 413 || (status !== 429 && OVERFLOW.test(all))) {
    const limit = Number(LIMIT.exec(all)?.slice(1).find(Boolean)) || undefined;
    return new ModelError(`The request is too long for ${name}: ${said}`, { kind: 'overflow', limit });
  }
  if (status === 404) {
    const where = address === undefined ? '' : ` at ${address}`;
    return new ModelError(`${name} was not found${where}: ${said} Check its id and address.`, { kind: 'missing' });
  }
  const passing =
    status === undefined
      ? fields.isRetryable === true || cause !== undefined || TRANSIENT.test(all)
      : status === 408 || status === 409 || status >= 500 || (status === 429 && !all.includes('insufficient_quota'));
  const retryAfterMs = retryAfter(fields.responseHeaders);
  return new ModelError(`${name} failed: ${said}`, passing ? { kind: 'transient', retryAfterMs } : { kind: 'failed' });
}

function retryAfter(headers: unknown): number | undefined {
  if (!isRecord(headers)) return undefined;
  const value = String(headers['retry-after']);
  const candidates = [Number(headers['retry-after-ms']), Number(value) * 1000, Date.parse(value) - Date.now()];
  const delay = candidates.find(Number.isFinite);
  return delay === undefined ? undefined : Math.max(0, delay);
}
