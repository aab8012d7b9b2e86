import { z } from 'zod';
import { withTimeout } from '../../../../system/abort';
import { messageOf } from '../../../../system/errors';
import { oneLine } from '../../../../system/excerpt';
import { parseJson } from '../../../../system/json';
import { redact } from '../../../../system/redact';
import { readAtMost } from '../../read-at-most';

const REQUEST_SECONDS = 120;
const CHECK_SECONDS = 10;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

const envelope = z.object({ success: z.boolean(), message: z.string().nullish(), data: z.unknown().optional() });

export interface SandboxReply<Data> {
  success: boolean;
  data: Data;
}

interface RawReply {
  status: number;
  headers: Headers;
  bytes: Buffer;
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
    const { status, bytes } = await this.request(route, body, REQUEST_SECONDS + seconds, signal);
    const text = bytes.toString();
    const reply = envelope.safeParse(parseJson(text)).data;
    const data = schema.safeParse(reply?.data);
    if (status < 400 && reply && data.success) return { success: reply.success, data: data.data };
    const cause = reply?.success === false && reply.message ? reply.message : `HTTP ${status}, ${oneLine(text, 500)}`;
    throw new Error(`${this.name} failed at ${route}: ${redact(cause)}`);
  }

  /** For the routes whose replies need no envelope. With a `body` it is a POST. */
  async exchange(route: string, body: object | undefined, signal?: AbortSignal): Promise<RawReply> {
    const reply = await this.request(route, body, REQUEST_SECONDS, signal);
    const text = reply.headers.get('content-type')?.startsWith('image/') ? '' : reply.bytes.toString();
    if (reply.status < 400 && envelope.safeParse(parseJson(text)).data?.success !== false) return reply;
    throw new Error(`${this.name} failed at ${route}: HTTP ${reply.status}, ${redact(oneLine(text, 500))}`);
  }

  urlOf(route: string): URL {
    const url = new URL(this.base);
    url.pathname = url.pathname.replace(/\/$/, '') + route;
    return url;
  }

  private async request(
    route: string,
    body: object | undefined,
    seconds: number,
    signal = new AbortController().signal,
  ): Promise<RawReply> {
    try {
      const response = await fetch(this.urlOf(route), {
        ...(body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }),
        signal: withTimeout(signal, seconds * 1000),
      });
      const { status, headers } = response;
      return { status, headers, bytes: await readAtMost(response.body, MAX_REPLY_BYTES, 'its reply is over 64 MB') };
    } catch (cause) {
      signal.throwIfAborted();
      const reason = messageOf(cause instanceof Error && cause.cause ? cause.cause : cause);
      throw new Error(`${this.name} did not answer (${reason}).`, { cause });
    }
  }
}
