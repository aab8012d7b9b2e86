import fs from 'node:fs';
import tls from 'node:tls';
import { EnvHttpProxyAgent, type Dispatcher } from 'undici';
import { messageOf } from './errors';
import type { Connecting, Proxies } from './network';

interface Trust {
  ca: string[];
  secureContext: tls.SecureContext;
}

/** Each takes tens of milliseconds to make. */
const contexts = new Map<string, Trust>();

/** `files` hold certificate authorities. */
export function newDispatcher({ http, https, noProxy }: Proxies, files: string[], connecting: Connecting): Dispatcher {
  const { ca, secureContext } = contexts.get(files.join()) ?? trusting(files);
  contexts.set(files.join(), { ca, secureContext });
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: http,
    httpsProxy: https,
    // undici 7 knows an IPv6 address only in brackets.
    noProxy: noProxy.replace(/[\da-f]*(?::[\da-f]*){2,}(?=,|$)/gi, '[$&]'),
    // Many proxies open tunnels to port 443 alone.
    proxyTunnel: false,
    connect: { ...connecting, secureContext },
    proxyTls: { signal: connecting.signal, secureContext },
  });
  // The `fetch` of VS Code 1.114 replaces a dispatcher with its own, and keeps only the authorities that it finds here.
  return Object.assign(dispatcher, { [Symbol('options')]: { connect: { ca } } });
}

function trusting(files: string[]): Trust {
  // Node.js reads the system's store from version 22.15 on.
  const { getCACertificates } = tls as { getCACertificates?: (store: string) => string[] };
  const usual = ['default', 'system'].flatMap((store) => getCACertificates?.(store) ?? []);
  const ca = [...new Set([...tls.rootCertificates, ...usual]), ...files.flatMap(read)];
  return { ca, secureContext: tls.createSecureContext({ ca }) };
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
