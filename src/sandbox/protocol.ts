// The controller talks to two processes for each sandbox. The host runs outside, with the proxy, and reads lines of JSON on
// its standard input. The inner process starts programs inside, and speaks JSON-RPC. Nothing that it says is trusted.
import type { Launch, TerminalSize } from '../system/child';
import type { Proxies } from '../system/network';

/** What the sandbox sees of the file system. All else is readable, and cannot be written. */
export interface Mounts {
  denyRead: string[];
  allowRead: string[];
  allowWrite: string[];
  denyWrite: string[];
}

/** The host's first line. */
export interface HostOrder {
  /** The sandbox's own folder, which the host removes as it ends. */
  folder: string;
  temporary: string;
  mounts: Mounts;
  /** The user's own, through which the sandbox's proxy goes on. */
  proxies: Proxies;
  /** The shell line that starts the inner process. */
  command: string;
}

/** The host asks about each connection, and gets `{ id, isAllowed }`. */
export interface HostQuestion {
  id: number;
  host: string;
  port: number;
}

/** A port inside that is joined to a socket. */
export interface Relay {
  port: number;
  address: string;
}

export interface Preparation {
  /** Symbolic links to make: each path, with its target. */
  links: Record<string, string>;
  /** It listens on each port, and connects to the socket. */
  outward: Relay[];
  /** Where it sends a program's standard streams, and the connections to its own port. */
  streams: string;
}

/** What the controller asks of the inner process. A program is known by its `tag`. */
export interface Requests {
  prepare: Preparation;
  spawn: { tag: string; launch: Launch };
  spawnInTerminal: { tag: string; launch: Launch; size: TerminalSize };
  exited: { tag: string };
  members: { tag: string };
  isAtWork: { tag: string };
  type: { tag: string; input: string };
  resize: { tag: string; size: TerminalSize };
  release: { tag: string };
  end: { tag: string };
  /** Joins a port inside to the streams of `tag`. */
  connect: { tag: string; port: number };
  read: { file: string };
  write: { file: string; base64: string };
  stat: { file: string };
  list: { file: string };
  remove: { file: string };
}

/** Its only notification, with a `tag` and the `data` that a terminal shows. */
export const OUTPUT = 'output';
