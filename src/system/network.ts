import type { LookupFunction } from 'node:net';
import type { Dispatcher } from 'undici';
import type { Environment } from './child';

type Variables = Record<string, string | undefined>;

/** An empty address stands for no proxy. */
export interface Proxies {
  http: string;
  https: string;
  noProxy: string;
}

/** For each connection that a dispatcher makes. */
export interface Connecting {
  /** Finds the address of a host that is reached without a proxy. */
  lookup?: LookupFunction;
  /** Closes it, even once it has become a WebSocket. */
  signal?: AbortSignal;
}

/** The proxies that `env` names. Lower case wins, as it does for curl. */
export function proxiesIn(env: Variables): Proxies {
  const spelled = (name: string): string => (env[name.toLowerCase()]?.trim() ? name.toLowerCase() : name);
  const addressIn = (name: string): string => proxyAddress(name, env[name]?.trim() ?? '');
  const http = addressIn(spelled('HTTP_PROXY'));
  return {
    http,
    https: addressIn(spelled('HTTPS_PROXY')) || http,
    noProxy: withLoopback(env[spelled('NO_PROXY')] ?? ''),
  };
}

/** The message leaves the value out, since it may hold a password. */
function proxyAddress(variable: string, value: string): string {
  const address = value === '' || value.includes('://') ? value.replace(/^socks5h:/i, 'socks5:') : `http://${value}`;
  if (address === '' || (/^(?:https?|socks5?):/i.test(address) && URL.canParse(address))) return address;
  throw new Error(`${variable} is not a proxy's address. Write it as in http://proxy.example.com:8080.`);
}

/** To a proxy, `localhost` is the proxy's own machine. */
function withLoopback(list: string): string {
  const hosts = list.split(/[,\s]+/).filter(Boolean);
  return hosts.includes('*') ? '*' : [...new Set([...hosts, 'localhost', '127.0.0.1', '::1'])].join(',');
}

/** An editor's proxy settings as the variables that other programs read. What it does not set is left to `env`. */
export function proxyVariables(proxy: string, noProxy: string[], env: Variables): Environment {
  const hosts = noProxy.join(',') || env.no_proxy || env.NO_PROXY || '';
  const variables = Object.entries({
    ...(proxy !== '' && { HTTP_PROXY: proxy, HTTPS_PROXY: proxy }),
    ...((proxy !== '' || noProxy.length > 0) && { NO_PROXY: withLoopback(hosts) }),
  });
  return Object.fromEntries(
    variables.flatMap(([name, value]) => [name, name.toLowerCase()].map((spelling) => [spelling, value])),
  );
}

/** The files of further certificate authorities. */
export function authoritiesIn(env: Variables): string[] {
  return ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'].flatMap((name) => env[name] || []);
}

/**
 * Makes requests through the proxies that `env` names, and trusts its certificate authorities besides the usual ones.
 * @internal The library's types would otherwise need undici's.
 */
export async function dispatcherFor(env: Variables, connecting: Connecting = {}): Promise<Dispatcher> {
  return (await import('./dispatcher.lazy')).newDispatcher(proxiesIn(env), authoritiesIn(env), connecting);
}

/** The build rewrites `fetch` and `globalThis.fetch` to `globalThis.cadreFetch`, and does not see through this name. */
const globals: typeof globalThis & { cadreFetch?: typeof globalThis.fetch } = globalThis;
/** The latest, also for a library that has kept an earlier `fetch`. */
let route: { env: Variables; dispatcher?: Promise<Dispatcher> };

/** Sends every `fetch` of Cadre's through `dispatcherFor(env)`, which is made for the first one. */
export function routeFetch(env: Variables): void {
  route = { env };
  globals.cadreFetch = async (input, init) =>
    globals.fetch(input, Object.assign({ dispatcher: await (route.dispatcher ??= dispatcherFor(route.env)) }, init));
}
