import { inspect } from 'node:util';
import { z } from 'zod';
import { sleep, withTimeout } from '../system/abort';
import type { Clock } from '../system/clock';
import { oneLine } from '../system/excerpt';
import { parseJson } from '../system/json';
import { networkFailureIn } from '../system/network-failure';
import { redact } from '../system/redact';
import { apiOf } from './address';
import { ForgeError, type Site } from './forge';

const TIMEOUT_MS = 60_000;
/** A read is tried again after each of these. A write never is, since it may have arrived. */
const PAUSES_MS = [250, 1000];
/** A rate limit that ends this soon is waited out. */
const SHORT_LIMIT_MS = 5000;
const USUAL_LIMIT_MS = 60_000;
const REPLIES_KEPT = 300;

const complaint = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).nullish(),
});

export interface SignIn {
  token: string;
  /** What to do when the forge refuses it. */
  renewal: string;
}

interface Reply {
  body: ArrayBuffer;
  headers: Headers;
}

/** Replies by their address, so that asking again costs nothing of GitHub's rate limit while they stay the same. */
export type ReplyCache = Map<string, Reply>;

export type Fetch = (url: string, init?: RequestInit) => Promise<Response>;

/** A `fetch` for one forge, and for nothing else. It signs each request, and throws a `ForgeError` unless that succeeds. */
export function forgeFetch(
  site: Site,
  signIn: SignIn | undefined,
  cache: ReplyCache,
  signal: AbortSignal,
  clock: Clock,
): Fetch {
  const { host } = new URL(site.url);

  async function once(url: string, init: RequestInit, isRead: boolean): Promise<Response> {
    const headers = new Headers(init.headers);
    const kept = isRead ? cache.get(url) : undefined;
    // `fetch` drops this header when a redirect leaves the origin, as that to a log does.
    if (signIn) headers.set('authorization', `token ${signIn.token}`);
    if (kept) headers.set('if-none-match', kept.headers.get('etag') ?? '');
    let response: Response, body: ArrayBuffer;
    try {
      const until = withTimeout(signal, TIMEOUT_MS);
      response = await fetch(url, { ...init, headers, signal: until });
      body = await response.arrayBuffer();
    } catch (error) {
      signal.throwIfAborted();
      const cause = networkFailureIn(inspect(error)) ?? 'the connection was lost';
      throw new ForgeError(`${host} cannot be reached, because ${cause}.`, { retryAt: 0 });
    }
    if (kept && response.status === 304) return replyOf(url, kept);
    if (!response.ok) throw failureOf(response, new TextDecoder().decode(body), host, signIn, clock.now());
    const reply = { body, headers: response.headers };
    if (cache.size >= REPLIES_KEPT) cache.clear();
    if (isRead && !response.redirected && response.headers.has('etag') && !isFullPage(url, body)) cache.set(url, reply);
    return replyOf(url, reply);
  }

  return async (url, init = {}) => {
    // The address of a next page comes from the forge's reply.
    if (![apiOf(site), site.url].some((home) => new URL(url).href.startsWith(`${home}/`)))
      throw new ForgeError(
        `${host} has pointed to ${new URL(url).origin}, where your token is not sent. Check forge.url.`,
      );
    const isRead = (init.method ?? 'GET') === 'GET';
    for (const pause of isRead ? PAUSES_MS : []) {
      try {
        return await once(url, init, isRead);
      } catch (error) {
        const mayPass = error instanceof ForgeError && !error.facts.needsUser;
        const wait = mayPass ? (error.facts.retryAt ?? Infinity) - clock.now() : Infinity;
        if (wait > SHORT_LIMIT_MS) throw error;
        await sleep(Math.max(wait, pause), signal, clock);
      }
    }
    return once(url, init, isRead);
  };
}

/** Octokit reads the address of a reply. */
function replyOf(url: string, { body, headers }: Reply): Response {
  return Object.defineProperty(new Response(body, { headers }), 'url', { value: url });
}

/** Such a page stays the same when a next one begins, and its old links would hide that. */
function isFullPage(url: string, body: ArrayBuffer): boolean {
  const items = parseJson(new TextDecoder().decode(body));
  return Array.isArray(items) && items.length === Number(new URL(url).searchParams.get('per_page'));
}

function failureOf(
  { status, headers }: Response,
  body: string,
  host: string,
  signIn: SignIn | undefined,
  now: number,
): ForgeError {
  const { message = '', errors } = complaint.safeParse(parseJson(body)).data ?? {};
  const details = (errors ?? []).map((each) => (typeof each === 'string' ? each : each.message));
  const words = [message, ...details].join(' ');
  const said = oneLine(redact(signIn ? words.replaceAll(signIn.token, '[redacted]') : words), 300).replace(/\.$/, '');
  const isLimited =
    headers.get('x-ratelimit-remaining') === '0' || headers.has('retry-after') || /rate limit/i.test(said);
  if (status === 429 || (status === 403 && isLimited)) {
    const retryAt = limitEnd(headers, now);
    return new ForgeError(`${host} limits your requests until ${new Date(retryAt).toLocaleTimeString()}.`, { retryAt });
  }
  if (status === 401 && signIn)
    return new ForgeError(`${host} has refused your token, which may have expired. ${signIn.renewal}`, {
      retryAt: 0,
      needsUser: true,
    });
  const answer = `${host} has answered ${status}${said && `: ${said}`}.`;
  if (status >= 500) return new ForgeError(answer, { status, retryAt: 0 });
  const isHidden = status === 403 || status === 404;
  return new ForgeError(isHidden ? `${answer} Check that your token has access to this repository.` : answer, {
    status,
  });
}

function limitEnd(headers: Headers, now: number): number {
  const after = headers.get('retry-after') ?? '';
  const reset = headers.get('x-ratelimit-remaining') === '0' ? Number(headers.get('x-ratelimit-reset')) * 1000 : 0;
  return (/^\d+$/.test(after) ? now + Number(after) * 1000 : Date.parse(after)) || reset || now + USUAL_LIMIT_MS;
}
