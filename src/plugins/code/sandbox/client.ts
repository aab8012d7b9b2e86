import { z } from 'zod';
import { messageOf } from '../../../system/errors';
import { oneLine } from '../../../system/excerpt';
import { parseJson } from '../../../system/json';
import { redact } from '../../../system/redact';

const REQUEST_SECONDS = 120;
const CHECK_SECONDS = 10;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

const envelope = z.object({ success: z.boolean(), message: z.string().nullish(), data: z.unknown().optional() });

export interface SandboxReply<Data> {
  success: boolean;
  data: Data;
}

/** A sandbox's HTTP interface. Nothing is retried, since a request that failed may still have run. */
export class SandboxClient {
  private readonly base: URL;

  constructor(url: string) {
    const base = URL.canParse(url) ? new URL(url) : undefined;
    if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password) {
      throw new Error(`The sandbox's address must be an http or https URL with no user name, not "${redact(url)}".`);
    }
    this.base = base;
  }

  /** For messages: without the query, which may hold a token. */
  get name(): string {
    return `The sandbox at ${this.base.origin}`;
  }

  async check(): Promise<void> {
    const advice = 'Start it, or set ignoreSandboxCheck.';
    const { status } = await this.request('/v1/sandbox', undefined, CHECK_SECONDS).catch((cause: unknown) => {
      throw new Error(`${messageOf(cause)} ${advice}`, { cause });
    });
    // Not every sandbox has this route, and one that says so is up.
    if (status >= 400 && status !== 404) throw new Error(`${this.name} answered HTTP ${status}. ${advice}`);
  }

  /** A failure that comes with data, such as a cell that raised, is the caller's to report. */
  async post<Data>(
    route: string,
    body: object,
    schema: z.ZodType<Data>,
    { signal, seconds = 0 }: { signal?: AbortSignal; seconds?: number } = {},
  ): Promise<SandboxReply<Data>> {
    const { status, text } = await this.request(route, body, REQUEST_SECONDS + seconds, signal);
    const reply = envelope.safeParse(parseJson(text)).data;
    const data = schema.safeParse(reply?.data);
    if (status < 400 && reply && data.success) return { success: reply.success, data: data.data };
    const cause = reply?.success === false && reply.message ? reply.message : `HTTP ${status}, ${oneLine(text, 500)}`;
    throw new Error(`${this.name} failed at ${route}: ${redact(cause)}`);
  }

  private async request(
    route: string,
    body: object | undefined,
    seconds: number,
    signal?: AbortSignal,
  ): Promise<{ status: number; text: string }> {
    const url = new URL(this.base);
    url.pathname = url.pathname.replace(/\/$/, '') + route;
    // A timer of its own, because Node 20 can collect an `AbortSignal.timeout` that only `AbortSignal.any` holds.
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(new Error(`no reply in ${seconds} seconds`)), seconds * 1000);
    try {
      const response = await fetch(url, {
        ...(body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }),
        signal: signal ? AbortSignal.any([signal, limit.signal]) : limit.signal,
      });
      return { status: response.status, text: await bodyOf(response) };
    } catch (cause) {
      signal?.throwIfAborted();
      const reason = messageOf(cause instanceof Error && cause.cause ? cause.cause : cause);
      throw new Error(`${this.name} did not answer (${reason}).`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }
}

async function bodyOf({ body }: { body: AsyncIterable<Uint8Array> | null }): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) throw new Error('its reply is over 64 MB');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
