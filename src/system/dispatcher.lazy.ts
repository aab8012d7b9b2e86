import fs from 'node:fs';
import tls from 'node:tls';
import { EnvHttpProxyAgent, type Dispatcher } from 'undici';
import { messageOf } from './errors';
import type { Connecting, Proxies } from './network';

/** Each takes tens of milliseconds to make. */
const contexts = new Map<string, tls.SecureContext>();

/** `files` hold certificate authorities. */
export function newDispatcher({ http, https, noProxy }: Proxies, files: string[], connecting: Connecting): Dispatcher {
  const secureContext = contexts.get(files.join()) ?? trusting(files);
  contexts.set(files.join(), secureContext);
  return new EnvHttpProxyAgent({
    httpProxy: http,
    httpsProxy: https,
    // undici 7 knows an IPv6 address only in brackets.
    noProxy: noProxy.replace(/[\da-f]*(?::[\da-f]*){2,}(?=,|$)/gi, '[$&]'),
    // Many proxies open tunnels to port 443 alone.
    proxyTunnel: false,
    connect: { ...connecting, secureContext },
    proxyTls: { signal: connecting.signal, secureContext },
  });
}

function trusting(files: string[]): tls.SecureContext {
  // Node.js reads the system's store from version 22.15 on.
  const { getCACertificates } = tls as { getCACertificates?: (store: string) => string[] };
  const usual = ['default', 'system'].flatMap((store) => getCACertificates?.(store) ?? []);
  return tls.createSecureContext({ ca: [...new Set([...tls.rootCertificates, ...usual]), ...files.flatMap(read)] });
}

/** Node.js, too, only warns of a file that it cannot read. */
function read(file: string): string[] {
  try {
    return [fs.readFileSync(file, 'utf8')];
  } catch (error) {
    process.emitWarning(`The certificate authorities in ${file} are not used: ${messageOf(error)}`);
    return [];
  }
}
