import fs from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { z } from 'zod';
import { settlesWithin } from '../system/abort';
import type { Child, Environment, Exit, Launch, Processes, TerminalChild, TerminalSize } from '../system/child';
import type { Disk } from '../system/disk';
import { releaseStreams, StreamServer } from '../system/guard/stream-server';
import { newTag } from '../system/guard/tags';
import { Connection, type Start } from './connection';
import { join } from './join';
import type { Requests } from './protocol';

const PATIENCE_MS = 10_000;
const KILLED: Exit = { code: null, signal: 'SIGKILL' };
const nothing = z.unknown().transform(() => undefined);
const exit = z.object({ code: z.int().nullable(), signal: z.string().max(20).nullable() });
const members = z.array(
  z.object({ pid: z.int(), parent: z.int(), group: z.int(), started: z.number(), commandLine: z.string() }),
);
const stats = z.object({ kind: z.enum(['file', 'directory', 'other']), size: z.number() }).optional();

/** All that is settled before a sandbox starts. */
export interface Plan extends Omit<Start, 'onOutput'> {
  /** For the programs inside. */
  inside: Environment;
  links: Record<string, string>;
  /** The ports of this machine's loopback that are open to it. */
  loopback: number[];
  /** Its own port, which is opened on this machine's loopback. */
  port?: number;
  /** What serves each further socket, by its address. */
  services: Record<string, (socket: net.Socket) => void>;
  onEnd?: () => Promise<void>;
}

/** One sandbox. Its programs share a network and a temporary folder, as they would on a machine of their own. */
export class Sandbox implements Processes {
  readonly disk: Disk = {
    read: async (file) => Buffer.from(await this.request('read', { file }, z.string()), 'base64'),
    write: (file, bytes) => this.request('write', { file, base64: bytes.toString('base64') }, nothing),
    stat: (file) => this.request('stat', { file }, stats),
    list: (file) => this.request('list', { file }, z.array(z.string())),
    remove: (file) => this.request('remove', { file }, nothing),
  };
  private readonly streams: StreamServer;
  private readonly servers: net.Server[] = [];
  private readonly sockets = new Set<net.Socket>();
  private readonly terminals = new Map<string, (data: string) => void>();
  private readonly started: Promise<Connection>;
  private connection: Connection | undefined;
  private disposal: Promise<void> | undefined;

  /** It starts at once, and whatever is asked of it waits for that. */
  constructor(
    processes: Processes,
    private readonly plan: Plan,
  ) {
    this.streams = new StreamServer(() => path.join(plan.sockets, 'streams'));
    this.started = this.start(processes);
    this.started.catch(() => undefined);
  }

  /** The environment for its programs, which holds no secret that they were not given. */
  get env(): Environment {
    return this.plan.inside;
  }

  get temporary(): string {
    return this.plan.temporary;
  }

  get isLost(): boolean {
    return this.connection?.isLost ?? false;
  }

  async spawn({ stdin: input, ...launch }: Launch): Promise<Child> {
    const tag = newTag();
    const [pid, streams] = await this.withStreams(tag, this.request('spawn', { tag, launch }, z.int()));
    if (input !== undefined) streams.stdin.end(input);
    return {
      ...streams,
      pid,
      exited: this.exitOf(tag),
      members: () => this.request('members', { tag }, members).catch(() => []),
      end: () => this.tell('end', { tag }).then(() => releaseStreams(streams)),
    };
  }

  async spawnInTerminal(launch: Launch, size: TerminalSize, onOutput: (data: string) => void): Promise<TerminalChild> {
    const tag = newTag();
    this.terminals.set(tag, onOutput);
    const forget = (): void => void this.terminals.delete(tag);
    await this.request('spawnInTerminal', { tag, launch, size }, nothing).catch((error: unknown) => {
      forget();
      throw error;
    });
    return {
      exited: this.exitOf(tag),
      write: (input) => void this.tell('type', { tag, input }),
      resize: (to) => void this.tell('resize', { tag, size: to }),
      isAtWork: () => this.request('isAtWork', { tag }, z.boolean()).catch(() => false),
      release: () => this.tell('release', { tag }).then(forget),
      end: () => this.tell('end', { tag }).then(forget),
    };
  }

  dispose(): Promise<void> {
    return (this.disposal ??= this.end());
  }

  private async start(processes: Processes): Promise<Connection> {
    const { plan } = this;
    const outward = plan.loopback.map((port) => ({ port, address: path.join(plan.sockets, String(port)) }));
    for (const { port, address } of outward) {
      this.serve({ path: address }, (socket) => {
        const server = net.connect({ port, host: 'localhost', allowHalfOpen: true });
        join(socket, server, server);
      });
    }
    for (const [address, serve] of Object.entries(plan.services)) this.serve({ path: address }, serve);
    const { port } = plan;
    if (port !== undefined) this.serve({ port, host: '127.0.0.1' }, (socket) => this.letIn(socket, port));
    const onOutput = (tag: string, data: string): void => this.terminals.get(tag)?.(data);
    const connection = (this.connection = await Connection.start(processes, { ...plan, onOutput }));
    await connection.request('prepare', { links: plan.links, outward, streams: this.streams.address }, nothing);
    return connection;
  }

  private serve(where: net.ListenOptions, serve: (socket: net.Socket) => void): void {
    const server = net.createServer({ allowHalfOpen: true }, (socket) => {
      this.sockets.add(socket);
      serve(socket.on('error', () => socket.destroy()).on('close', () => this.sockets.delete(socket)));
    });
    // Agents that share a worktree share its port, and the first one has it outside.
    this.servers.push(
      server
        .on('error', () => undefined)
        .listen(where)
        .unref(),
    );
  }

  private letIn(socket: net.Socket, port: number): void {
    const tag = newTag();
    this.withStreams(tag, this.request('connect', { tag, port }, nothing)).then(
      ([, { stdin, stdout }]) => join(socket, stdout, stdin),
      () => socket.destroy(),
    );
  }

  private async withStreams<T>(tag: string, request: Promise<T>) {
    try {
      return await Promise.all([request, this.streams.expect(tag)]);
    } finally {
      this.streams.abandon(tag);
    }
  }

  private exitOf(tag: string): Promise<Exit> {
    return this.request('exited', { tag }, exit).catch(() => KILLED);
  }

  private async request<Name extends keyof Requests, T>(
    name: Name,
    request: Requests[Name],
    answer: z.ZodType<T>,
  ): Promise<T> {
    return (await this.started).request(name, request, answer);
  }

  /** A sandbox that does not end a program in time has been tampered with, or is stuck, so all of it is ended. */
  private async tell<Name extends 'type' | 'resize' | 'release' | 'end'>(
    name: Name,
    request: Requests[Name],
  ): Promise<void> {
    const patience = name === 'end' ? setTimeout(() => void this.connection?.end(), PATIENCE_MS) : undefined;
    await Promise.allSettled([this.request(name, request, nothing)]);
    clearTimeout(patience);
  }

  private async end(): Promise<void> {
    await settlesWithin(this.started, PATIENCE_MS);
    await this.connection?.end();
    this.streams.close(new Error('The sandbox has ended.'));
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
    await fs.rm(this.plan.folder, { recursive: true, force: true, maxRetries: 3 }).finally(this.plan.onEnd);
  }
}
