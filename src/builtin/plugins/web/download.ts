import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { pipeline } from 'node:stream';
import zlib from 'node:zlib';
import { version } from '../../../../package.json';
import { codeOf, messageOf } from '../../../system/errors';
import { readAtMost } from '../read-at-most';
import { webUrl } from './addresses';

const MOST_REDIRECTS = 10;
const HEADERS = {
  'user-agent': `Mozilla/5.0 (compatible; Cadre/${version})`,
  accept: 'text/markdown, text/html;q=0.9, application/pdf;q=0.9, */*;q=0.5',
  'accept-encoding': 'gzip, br',
};
const DECODERS = new Map([
  ['gzip', zlib.createUnzip],
  ['x-gzip', zlib.createUnzip],
  ['deflate', zlib.createUnzip],
  ['br', zlib.createBrotliDecompress],
]);

export interface Download {
  /** After any redirects. */
  url: string;
  /** Without its parameters, and empty if the server names none. */
  type: string;
  charset?: string;
  bytes: Uint8Array;
}

export interface DownloadOptions {
  /** After decompression. */
  maxBytes: number;
  /** For all requests together. The time that `clear` takes does not count, since it may wait for a person. */
  seconds: number;
  signal: AbortSignal;
  /** Asked before the first request to each origin. It throws, or gives the only addresses that are connected to. */
  clear(url: URL): Promise<string[]>;
}

export async function download(link: URL, options: DownloadOptions): Promise<Download> {
  const { maxBytes, seconds, signal } = options;
  const cleared = new Map<string, string[]>();
  let msLeft = seconds * 1000;
  for (let url = link, redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const addresses = cleared.get(url.origin) ?? (await options.clear(url));
    cleared.set(url.origin, addresses);
    const since = performance.now();
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), msLeft);
    try {
      const response = await get(url, addresses, AbortSignal.any([signal, limit.signal]));
      const { statusCode = 0, statusMessage = '', headers } = response;
      if (statusCode < 300)
        return { url: url.href, ...typeOf(headers['content-type']), bytes: await bodyOf(response, maxBytes) };
      response.destroy();
      if (statusCode >= 400 || !headers.location) throw new Error(`HTTP ${statusCode} ${statusMessage}`.trim());
      url = webUrl(new URL(headers.location, url).href);
    } catch (cause) {
      signal.throwIfAborted();
      const late = `it took more than ${seconds} seconds (mcp.linkReader.timeoutSeconds)`;
      const reason = limit.signal.aborted ? late : messageOf(cause) || codeOf(cause);
      throw new Error(`${url.href} could not be read: ${String(reason).replace(/\.$/, '')}.`, { cause });
    } finally {
      clearTimeout(timer);
      msLeft -= performance.now() - since;
    }
  }
  throw new Error(`${link.href} redirects more than ${MOST_REDIRECTS} times.`);
}

/** Not `fetch`, which looks the name up again and could get another address than the one that was judged. */
function get(url: URL, addresses: string[], signal: AbortSignal): Promise<http.IncomingMessage> {
  const all = addresses.map((address) => ({ address, family: net.isIP(address) }));
  const lookup: net.LookupFunction = (_name, options, done) =>
    process.nextTick(() => (options.all ? done(null, all) : done(null, all[0]?.address ?? '', all[0]?.family)));
  return new Promise((resolve, reject) => {
    const client = url.protocol === 'https:' ? https : http;
    client.get(url, { headers: HEADERS, agent: false, lookup, signal }, resolve).on('error', reject);
  });
}

function typeOf(header = ''): Pick<Download, 'type' | 'charset'> {
  return { type: header.replace(/;.*/, '').trim().toLowerCase(), charset: /charset="?([\w-]+)/i.exec(header)?.[1] };
}

async function bodyOf(response: http.IncomingMessage, maxBytes: number): Promise<Buffer> {
  const decoder = DECODERS.get(response.headers['content-encoding'] ?? '');
  // Whatever fails in the pipeline also fails the loop below.
  const body = decoder ? pipeline(response, decoder(), () => undefined) : response;
  return readAtMost(body, maxBytes, `it is larger than ${maxBytes} bytes (mcp.linkReader.maxBytes)`);
}
