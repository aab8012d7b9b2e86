import assert from 'node:assert/strict';
import { execFileSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import tls from 'node:tls';
import { scratchDir } from './scratch';
import { until } from './until';

const TOOLS = { env: { PATH: '/usr/bin:/bin:/usr/sbin:/sbin' }, stdio: 'pipe' } as const;
const servers = new Set<net.Server>();
let networks = 0;

/** An authority, a certificate for the server `temporal.test`, and one for a client. */
export function makeCertificates() {
  const folder = scratchDir();
  const file = (name: string) => path.join(folder, name);
  const make = (name: string, ...more: string[]) =>
    execFileSync(
      'openssl',
      [
        ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2'],
        ...['-subj', `/CN=${name}`, '-keyout', file(`${name}.key`), '-out', file(`${name}.pem`), ...more],
      ],
      TOOLS,
    );
  make('ca');
  const signed = ['-CA', file('ca.pem'), '-CAkey', file('ca.key'), '-addext', 'basicConstraints=CA:FALSE'];
  make('server', ...signed, '-addext', 'subjectAltName=DNS:temporal.test');
  make('client', ...signed);
  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map((name) => fs.readFileSync(file(name)));
  return {
    server: { ca, cert, key },
    /** Settings under `remote`. */
    client: {
      caFile: file('ca.pem'),
      certFile: file('client.pem'),
      keyFile: file('client.key'),
      serverName: 'temporal.test',
    },
  };
}

function forwardTo(port: number) {
  return (outer: net.Socket) => {
    const inner = net.connect(port, '127.0.0.1').setNoDelay();
    for (const [from, to] of [
      [outer.setNoDelay(), inner],
      [inner, outer],
    ])
      from
        .on('error', () => to.destroy())
        .on('close', () => to.destroy())
        .unref()
        .pipe(to);
  };
}

/** Stands before a server on loopback, on every address of the test's private network, and admits only a client with a certificate. */
export async function tlsRelay(port: number) {
  const outside = Object.entries(os.networkInterfaces()).filter(([name]) => name !== 'lo' && !name.startsWith('cadre'));
  assert.deepEqual(outside, [], 'This test must run in a network namespace of its own.');
  const { server: own, client } = makeCertificates();
  const server = tls.createServer({ ...own, requestCert: true, ALPNProtocols: ['h2'] }, forwardTo(port));
  await once(server.listen(0), 'listening');
  return {
    client,
    port: (server.address() as net.AddressInfo).port,
    close: () => [server, ...servers].forEach((each) => each.close()),
  };
}

/**
 * For one process that is started with `prefix`: a network of its own behind a cable, and empty folders in place of the `hidden`
 * ones. Its loopback `ports` lead to the same ones here, as for a model.
 */
export function ownNetwork(hidden: string[], ports: number[]) {
  const number = ++networks;
  const [cable, gateway, address] = [`cadre${number}`, `10.77.${number}.1`, `10.77.${number}.2`];
  const ip = (line: string) => execFileSync('ip', line.split(' '), TOOLS);
  const script = [
    'set -e',
    ...hidden.map((folder) => `mount -t tmpfs none '${folder}'`),
    'echo unplugged; read plugged',
    `ip link set lo up; ip addr add ${address}/24 dev eth0; ip link set eth0 up`,
    // Each ends with the runner, whose process id this shell has.
    ...ports.map(
      (port) => `setpriv --pdeathsig KILL socat TCP-LISTEN:${port},bind=127.0.0.1,fork TCP:${gateway}:${port} &`,
    ),
    'exec "$@"',
  ];
  return {
    gateway,
    prefix: ['unshare', '--net', '--mount', 'sh', '-c', script.join('\n'), 'sh'],
    async connect(child: ChildProcess) {
      let said = '';
      child.stdout.on('data', (text) => (said += text));
      await until('its namespace', () => (assert.equal(child.exitCode, null), said.includes('unplugged')));
      ip(`link add ${cable} type veth peer name eth0 netns ${child.pid}`);
      ip(`addr add ${gateway}/24 dev ${cable}`);
      ip(`link set ${cable} up`);
      for (const port of ports) servers.add(net.createServer(forwardTo(port)).listen(port, gateway).unref());
      child.stdin.write('\n');
    },
    /** Packets are lost without a word, as when a cable is pulled. */
    cutOff: () => void ip(`link set ${cable} down`),
    reconnect: () => void ip(`link set ${cable} up`),
  };
}
