import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import tls from 'node:tls';
import { scratchDir } from './scratch';

const SIGN_IN = 'pat:p@ss-of-the-proxy';

/** A new authority's file, with a key and a certificate of its own for `*.corp.test` and this machine. */
function newAuthority() {
  const cwd = scratchDir();
  const make = (name: string, ...more: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const args = ['req', '-x509', '-days', '2', '-subj', `/CN=${name}`, ...key, '-out', `${name}.pem`, ...more];
    execFileSync('openssl', args, { cwd, stdio: 'pipe' });
  };
  make('authority');
  const names = 'subjectAltName=DNS:*.corp.test,IP:127.0.0.1';
  make('server', '-CA', 'authority.pem', '-CAkey', 'authority.key', '-addext', names);
  const [key, cert] = ['server.key', 'server.pem'].map((name) => fs.readFileSync(path.join(cwd, name)));
  return { file: path.join(cwd, 'authority.pem'), identity: { key, cert } };
}

/**
 * A company's proxy on loopback. It wants a password, opens tunnels to port 443 alone, and reads them with a certificate
 * of the company's authority. It reaches only what `publish` has named, which nothing else can look up.
 */
export async function startProxy({ overTls = false } = {}) {
  const { file, identity } = newAuthority();
  const ports = new Map<string, number>();
  /** The host of each request that it has passed on, with the port of a tunnel. */
  const visits: string[] = [];
  const tunnels = new Set<net.Socket>();
  const ignore = () => undefined;
  const refusalOf = ({ headers }: http.IncomingMessage, host: string) =>
    headers['proxy-authorization'] !== `Basic ${btoa(SIGN_IN)}` ? 407 : ports.has(host) ? undefined : 403;

  const server = overTls ? https.createServer(identity) : http.createServer();
  server.on('request', (request, response) => {
    const { host, pathname, search } = new URL(request.url);
    const refusal = refusalOf(request, host);
    if (refusal) return void response.writeHead(refusal).end();
    visits.push(host);
    const { method, headers } = request;
    const onward = http.request({ host: '127.0.0.1', port: ports.get(host), path: pathname + search, method, headers });
    onward.on('response', (reply) => pipeline(reply, response.writeHead(reply.statusCode, reply.headers), ignore));
    pipeline(request, onward, ignore);
  });
  server.on('connect', (request, socket: net.Socket) => {
    const host = request.url.replace(/:443$/, '');
    const refusal = refusalOf(request, host);
    socket.on('error', ignore);
    if (refusal) return void socket.end(`HTTP/1.1 ${refusal} Refused\r\n\r\n`);
    visits.push(request.url);
    tunnels.add(socket.on('close', () => tunnels.delete(socket)));
    socket.write('HTTP/1.1 200 OK\r\n\r\n', () => {
      const inside = new tls.TLSSocket(socket, { isServer: true, ...identity });
      pipeline(inside, net.connect(ports.get(host), '127.0.0.1'), inside, ignore);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as net.AddressInfo).port}`;
  const url = `${overTls ? 'https' : 'http'}://${SIGN_IN.replace('@', '%40')}@${address}`;
  return {
    address,
    url,
    authority: file,
    visits,
    tunnels,
    env: { HTTP_PROXY: url, HTTPS_PROXY: url, NODE_EXTRA_CA_CERTS: file },
    /** Gives a server on loopback a name, and returns its address under that name. */
    publish(name: string, local: string) {
      ports.set(`${name}.corp.test`, Number(new URL(local).port));
      return `https://${name}.corp.test`;
    },
    stop() {
      for (const socket of tunnels) socket.destroy();
      server.close().closeAllConnections();
    },
  };
}
