import puppeteer, { type Browser, type ConnectionTransport } from 'puppeteer-core';
import { settlesWithin } from '../../../../system/abort';
import { describeExit, type Child } from '../../../../system/child';
import { messageOf } from '../../../../system/errors';
import { LogTail } from '../../../../system/log-tail';
import type { Workplace } from '../../../workplace';
import type { Size } from '../operator';

const PROTOCOL_MS = 45_000;

/**
 * A browser speaks DevTools on descriptors 3 and 4, and the guard hands over only the standard three. This program
 * stands between them. Puppeteer's own launcher would start a process that the guard does not know.
 */
const RELAY = `
const [program, ...args] = process.argv.slice(1);
const browser = require('node:child_process').spawn(program, args, { stdio: ['ignore', 2, 2, 'pipe', 'pipe'] });
process.stdin.pipe(browser.stdio[3]).on('error', () => {});
browser.stdio[4].on('error', () => {}).pipe(process.stdout);
browser.on('exit', (code) => process.exit(code ?? 1));`;

export interface BrowserLaunch {
  program: string;
  profile: string;
  headless: boolean;
  size: Size;
  scaleFactor: number;
}

export async function launchBrowser(
  workplace: Workplace,
  { program, profile, headless, size, scaleFactor }: BrowserLaunch,
  signal: AbortSignal,
): Promise<{ browser: Browser; child: Child }> {
  const own = [
    ...['--remote-debugging-pipe', '--disable-component-update', '--disable-quic', '--no-default-browser-check'],
    // Chromium refuses to start as root with its sandbox.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ];
  const flags = puppeteer.defaultArgs({ headless, userDataDir: profile, args: own });
  const child = await workplace.spawn({
    command: process.execPath,
    args: ['-e', RELAY, '--', program, ...flags],
    cwd: profile,
    // In desktop VS Code, execPath is the editor itself, which this variable turns into Node.
    env: { ...workplace.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '' },
  });
  const log = new LogTail();
  child.stderr.setEncoding('utf8').on('data', (text: string) => log.add(text));
  const connecting = puppeteer.connect({
    transport: pipeTo(child),
    defaultViewport: { ...size, deviceScaleFactor: scaleFactor },
    downloadBehavior: { policy: 'deny' },
    protocolTimeout: PROTOCOL_MS,
  });
  try {
    if (await settlesWithin(connecting, PROTOCOL_MS, signal)) return { browser: await connecting, child };
    throw new Error('did not answer');
  } catch (cause) {
    const ended = await settlesWithin(child.exited, 1000, signal);
    await child.end();
    const what = ended ? describeExit(await child.exited) : messageOf(cause);
    throw new Error(`The browser ${program} could not start: it ${what}. ${log.shown()}`.trim(), { cause });
  }
}

export function attachToBrowser(browserWSEndpoint: string): Promise<Browser> {
  return puppeteer.connect({ browserWSEndpoint, defaultViewport: null, protocolTimeout: PROTOCOL_MS });
}

/** Each message ends with a NUL. */
function pipeTo({ stdin, stdout }: Child): ConnectionTransport {
  const transport: ConnectionTransport = { send: (message) => stdin.write(`${message}\0`), close: () => stdin.end() };
  let unfinished = '';
  stdout.setEncoding('utf8').on('data', (text: string) => {
    const [first = '', ...others] = text.split('\0');
    const messages = [unfinished + first, ...others];
    unfinished = messages.pop() ?? '';
    // Puppeteer relies on what one message resolves having run before the next arrives.
    for (const message of messages) setImmediate(() => transport.onmessage?.(message));
  });
  stdout.once('close', () => setImmediate(() => transport.onclose?.()));
  return transport;
}
