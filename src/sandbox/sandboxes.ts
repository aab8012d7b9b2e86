import fs from 'node:fs/promises';
import type net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import type { SandboxSettings } from '../config/sandbox';
import type { Environment, Processes } from '../system/child';
import { newSocketFolder } from '../system/guard/address';
import { installationRoot } from '../system/installation';
import { isInside, realPath } from '../system/paths';
import { whyNoSandbox, type NoSandbox } from './availability';
import { cacheLinks, withCaches } from './caches';
import { isListed, loopbackPortsIn, nameOf, registries } from './hosts';
import { mountsFor } from './mounts';
import type { Sandbox } from './sandbox';
import { credentialStores, mixedFiles, withoutSecrets } from './secrets';

/** Leaves room for the longest socket name of the library. */
const MAX_TMPDIR_BYTES = 40;
const RECHECK_MS = 5000;

/** What one kind of program needs in a sandbox, besides its worktree. */
export interface Needs {
  /** Names its package caches, which it shares with others of its kind alone. */
  cache: string;
  /** Its model's address, as in `sandbox.allowedHosts`. */
  hosts?: string[];
  /** Where it sends telemetry and looks for updates. They are refused, and nobody is asked or told. */
  quietHosts?: string[];
  /** The secret variables that it keeps. */
  keys?: string[];
  env?: Environment;
  /** Shown though they lie in something that is hidden. */
  read?: string[];
  write?: string[];
  /** Files that it runs, and that may lie in a temporary folder. Words that are no absolute paths are passed over. */
  programs?: string[];
  /** Symbolic links to make inside: each path, with its target. */
  links?: Record<string, string>;
  /** Runs once nothing is left inside. */
  onEnd?: () => Promise<void>;
}

export interface Order extends Needs {
  /** The folder that it works in. */
  root: string;
  /** The environment that its programs would have outside. */
  outside: Environment;
  hide: string[];
  readOnly: string[];
  /** Folders that it reads, wherever they lie. */
  needed: string[];
  port?: number;
  /** For each variable, what serves the socket whose address it gets. */
  services?: Record<string, (socket: net.Socket) => void>;
  /** Decides on a host that is not listed. Never rejects. */
  ask: (host: string) => Promise<boolean>;
}

/** What the sandboxes of one workspace folder go by. Each answer is as of now. */
export interface Surroundings {
  processes: Processes;
  /** Where Cadre keeps its settings and state. */
  home: string;
  settings(): SandboxSettings;
  environment(): Promise<Environment>;
  /** The hosts that a person has allowed for good. */
  grantedHosts(): string[];
  /** The workspace folder, if it is trusted. */
  trustedFolder(): string | undefined;
}

/** Works out what a sandbox may read, write and reach, and starts it. */
export class Sandboxes {
  private check: { at: number; found: Promise<NoSandbox | undefined> } | undefined;

  constructor(private readonly around: Surroundings) {}

  /** Why this machine has no sandbox, or nothing if it has one. What is missing may be installed at any time. */
  async whyNot(): Promise<NoSandbox | undefined> {
    const { around, check } = this;
    if (!check || ((await check.found) && Date.now() - check.at > RECHECK_MS))
      this.check = { at: Date.now(), found: around.environment().then((env) => whyNoSandbox(env, around.processes)) };
    return this.check?.found;
  }

  async open(order: Order): Promise<Sandbox> {
    const folder = realPath(newSocketFolder('cadre-box-', MAX_TMPDIR_BYTES));
    try {
      return await this.openIn(folder, order);
    } catch (error) {
      await fs.rm(folder, { recursive: true, force: true }).finally(order.onEnd);
      throw error;
    }
  }

  private async openIn(folder: string, order: Order): Promise<Sandbox> {
    const { around } = this;
    const [{ Sandbox }, users] = await Promise.all([import('./sandbox'), around.environment()]);
    const settings = around.settings();
    const home = users.HOME ?? os.homedir();
    const fromHome = (file: string): string => file.replace(/^~(?=\/)/, () => home);
    const [sockets, temporary] = [path.join(folder, 'run'), path.join(folder, 'tmp')];
    await Promise.all([fs.mkdir(sockets), fs.mkdir(temporary)]);

    const scrubbed = withoutSecrets(order.outside, [...settings.env, ...(order.keys ?? [])]);
    const mixed = await mixedFiles(home, users, sockets);
    const cache = path.join(around.home, 'cache', order.cache);
    const services = Object.entries(order.services ?? {}).map(([name, serve]) => ({
      name,
      serve,
      address: path.join(sockets, name),
    }));
    const inside = {
      ...(await withCaches({ ...scrubbed.env, ...mixed.env }, home, cache, order.root)),
      ...Object.fromEntries(services.map(({ name, address }) => [name, address])),
      ...order.env,
    };
    const mounts = await mountsFor(
      {
        hide: [
          around.home,
          ...credentialStores(home, users),
          ...scrubbed.files,
          ...mixed.files,
          ...order.hide,
          ...settings.denyRead.map(fromHome),
        ],
        read: [sockets, ...(order.read ?? [])],
        write: [order.root, temporary, cache, ...[...(order.write ?? []), ...settings.allowWrite].map(fromHome)],
        readOnly: order.readOnly,
        needed: [
          home,
          installationRoot(),
          process.execPath,
          ...order.needed,
          ...(order.programs ?? []).filter((word) => path.isAbsolute(word)),
          ...pathsIn(inside).filter((file) => !isInside(folder, file)),
        ],
      },
      users,
    );
    const fixed = [...(order.hosts ?? []), ...(await registries(users, [home, around.trustedFolder() ?? home]))];
    const listed = (): string[] => [...fixed, ...around.settings().allowedHosts, ...around.grantedHosts()];
    return new Sandbox(around.processes, {
      ...{ folder, sockets, temporary, mounts, inside, env: users, port: order.port, onEnd: order.onEnd },
      links: { ...cacheLinks(users, home, cache), ...order.links },
      loopback: loopbackPortsIn(listed()).filter((port) => port !== order.port),
      services: Object.fromEntries(services.map(({ address, serve }) => [address, serve])),
      async allows(host, port) {
        const name = nameOf(host, port);
        return isListed(name, listed()) || (!isListed(name, order.quietHosts ?? []) && order.ask(name));
      },
    });
  }
}

function pathsIn(env: Environment): string[] {
  return [...new Set(Object.values(env).flatMap((value) => value.split(path.delimiter)))].filter((file) =>
    path.isAbsolute(file),
  );
}
