import dns from 'node:dns/promises';
import net from 'node:net';
import { unlessAborted } from '../../../system/abort';
import { codeOf, messageOf } from '../../../system/errors';

export type Reach = 'public' | 'loopback' | 'link-local' | 'private';

/** `private` also has the ranges that are reserved for something other than hosts on the internet. */
const RANGES: [Reach, string[]][] = [
  ['loopback', ['127.0.0.0/8', '0.0.0.0/8', '::/127']],
  ['link-local', ['169.254.0.0/16', 'fe80::/10']],
  ['private', ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', '192.0.0.0/24', '198.18.0.0/15']],
  ['private', ['224.0.0.0/3', 'fc00::/7', 'fec0::/10', 'ff00::/8', '64:ff9b:1::/48', '::/96', '2002::/16']],
];

const LISTS = RANGES.map(([reach, ranges]) => {
  const list = new net.BlockList();
  for (const [address = '', bits] of ranges.map((range) => range.split('/'))) {
    // An IPv4 rule covers `::ffff:a.b.c.d` by itself, but not the form that a NAT64 gateway translates.
    if (net.isIPv4(address)) list.addSubnet(`64:ff9b::${address}`, 96 + Number(bits), 'ipv6');
    list.addSubnet(address, Number(bits), familyOf(address));
  }
  return { reach, list };
});

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return net.isIPv4(address) ? 'ipv4' : 'ipv6';
}

export function reachOf(address: string): Reach {
  const plain = address.replace(/%.*/, '');
  return LISTS.find(({ list }) => list.check(plain, familyOf(plain)))?.reach ?? 'public';
}

/** What a URL's `hostname` says by itself. A name that seems public may still lead to a private address. */
export function reachOfHost(hostname: string): Reach {
  const host = bare(hostname);
  if (net.isIP(host)) return reachOf(host);
  if (/(^|\.)localhost$/.test(host)) return 'loopback';
  return /^[^.]*$|\.(local|internal|lan|home\.arpa)$/.test(host) ? 'private' : 'public';
}

function bare(hostname: string): string {
  return hostname.replace(/^\[|[\].]$/g, '');
}

export async function addressesOf(hostname: string, signal: AbortSignal): Promise<string[]> {
  const host = bare(hostname);
  if (net.isIP(host)) return [host];
  if (reachOfHost(host) === 'loopback') return ['127.0.0.1', '::1'];
  const found = await unlessAborted(dns.lookup(host, { all: true }), signal).catch((cause: unknown) => {
    throw new Error(`The host ${host} was not found (${codeOf(cause) ?? messageOf(cause)}).`, { cause });
  });
  signal.throwIfAborted();
  return (found ?? []).map(({ address }) => address);
}

/** An entry is a host with any port, or with the one that it names. */
export function isListed({ hostname, port, protocol }: URL, hosts: readonly string[]): boolean {
  const withPort = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  return hosts.some((host) => [hostname, withPort].includes(host.toLowerCase()));
}

/** What a model wrote, which often lacks the scheme. Throws for anything but http and https. */
export function webUrl(written: string): URL {
  const text = written.trim();
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(text);
  const whole = hasScheme ? text : `http://${text}`;
  const url = URL.canParse(whole) && !text.startsWith('/') ? new URL(whole) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error(`"${text}" is not an http or https address.`);
  return hasScheme || reachOfHost(url.hostname) !== 'public' ? url : new URL(`https://${text}`);
}
