import { STATUS_CODES } from 'node:http';
import net from 'node:net';
import { pipeline } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import zlib from 'node:zlib';
import type { Dispatcher } from 'undici';
import { version } from '../../../../package.json';
import type { Environment } from '../../../system/child';
import { codeOf, messageOf } from '../../../system/errors';
import { dispatcherFor } from '../../../system/network';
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
  /** Names the proxy, which looks a host up by itself. */
  env: Environment;
  signal: AbortSignal;
  /** Asked before the first request to each origin. It throws, or gives the only addresses that are connected to. */
  clear(url: URL): Promise<string[]>;
}

export async function download(link: URL, options: DownloadOptions): Promise<Download> {
  const { maxBytes, seconds, env, signal } = options;
  const cleared = new Map<string, string[]>();
  let msLeft = seconds * 1000;
  for (let url = link, redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const addresses = cleared.get(url.origin) ?? (await options.clear(url));
    cleared.set(url.origin, addresses);
    const since = performance.now();
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), msLeft);
    let dispatcher: Dispatcher | undefined;
    try {
      // Not `fetch`, which looks the name up again and could get another address than the one that was judged.
      dispatcher = await dispatcherFor(env, { lookup: only(addresses) });
      const response = await get(url, dispatcher, AbortSignal.any([signal, limit.signal]));
      const { statusCode } = response;
      if (statusCode < 300)
        return {
          url: url.href,
          ...typeOf(headerOf(response, 'content-type')),
          bytes: await bodyOf(response, maxBytes),
        };
      response.body.on('error', () => undefined).destroy();
      const location = headerOf(response, 'location');
      if (statusCode >= 400 || !location)
        throw new Error(`HTTP ${statusCode} ${STATUS_CODES[statusCode] ?? ''}`.trim());
      url = webUrl(new URL(location, url).href);
    } catch (cause) {
      signal.throwIfAborted();
      const late = `it took more than ${seconds} seconds (mcp.linkReader.timeoutSeconds)`;
      const reason = limit.signal.aborted ? late : messageOf(cause) || codeOf(cause);
      throw new Error(`${url.href} could not be read: ${String(reason).replace(/\.$/, '')}.`, { cause });
    } finally {
      clearTimeout(timer);
      void dispatcher?.destroy();
      msLeft -= performance.now() - since;
    }
  }
  throw new Error(`${link.href} redirects more than ${MOST_REDIRECTS} times.`);
}

function only(addresses: string[]): net.LookupFunction {
  const all = addresses.map((address) => ({ address, family: net.isIP(address) }));
  return (name, options, done) =>
    process.nextTick(() => {
      if (!all[0]) done(new Error(`the host ${name} was not found`), []);
      else if (options.all) done(null, all);
      else done(null, all[0].address, all[0].family);
    });
}

function get(url: URL, dispatcher: Dispatcher, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
  const { auth } = urlToHttpOptions(url);
  const headers = { ...HEADERS, ...(auth && { authorization: `Basic ${Buffer.from(auth).toString('base64')}` }) };
  return dispatcher.request({ origin: url.origin, path: url.pathname + url.search, method: 'GET', headers, signal });
}

function headerOf({ headers }: Dispatcher.ResponseData, name: string): string {
  return [headers[name]].flat()[0] ?? '';
}

function typeOf(header: string): Pick<Download, 'type' | 'charset'> {
  return { type: header.replace(/;.*/, '').trim().toLowerCase(), charset: /charset="?([\w-]+)/i.exec(header)?.[1] };
}

async function bodyOf(response: Dispatcher.ResponseData, maxBytes: number): Promise<Buffer> {
  const decoder = DECODERS.get(headerOf(response, 'content-encoding'));
  // Whatever fails in the pipeline also fails the loop below.
  const body = decoder ? pipeline(response.body, decoder(), () => undefined) : response.body;
  return readAtMost(body, maxBytes, `it is larger than ${maxBytes} bytes (mcp.linkReader.maxBytes)`);
}
