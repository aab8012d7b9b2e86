import { spawn, type ChildProcess } from 'node:child_process';
import path from 'node:path';
import type { Child, Exit, Launch, TreeMember } from '../child';
import { Deferred } from '../deferred';
import { CarriedStreams } from './carried-streams';
import type { Report, Request, Root } from './protocol';
import { releaseStreams, StreamServer } from './stream-server';
import { newTag, withTag } from './tags';
import { Trees } from './trees';
import { windowsTree } from './windows-processes';

/** A fork takes time for each page and each region of memory, so the guard has few threads, one arena and no compiler. */
export const SMALL = { MALLOC_ARENA_MAX: '1' };
export const SMALL_FLAGS = ['--jitless', '--max-semi-space-size=1', '--v8-pool-size=1'];

/** A tree that this process starts itself, such as a terminal's. */
export interface WatchedTree {
  /** Its root must have these tags in its environment. */
  readonly tag: string;
  setRoot(root: Root): void;
  members(): Promise<TreeMember[] | undefined>;
  release(): Promise<void>;
  end(): Promise<void>;
}

class Tree {
  readonly tag = newTag();
  readonly started = new Deferred<number>();
  readonly exited = new Deferred<Exit>();
  readonly gone = new Deferred();
  /** Who waits for a list of its members, oldest first. */
  readonly listings: Deferred<TreeMember[]>[] = [];
  root?: Root;
  /** Until its output has ended. */
  carried?: CarriedStreams;
}

/** One guard process, seen from the controller. If the guard dies, its trees are ended from here. */
export class GuardLink {
  private readonly server = new StreamServer();
  private readonly trees = new Map<string, Tree>();
  private readonly booted = new Deferred();
  private readonly finished = new Deferred();
  private readonly guard: ChildProcess;
  private awaited = 0;
  private lost?: Error;

  /** The guard has `commonTag`, and so has every tree, before its own. */
  constructor(
    script: string,
    private readonly commonTag: string,
  ) {
    const file = path.resolve(script);
    this.guard = spawn(process.execPath, [...SMALL_FLAGS, file, this.server.address], {
      cwd: path.parse(file).root,
      env: { ...process.env, ...withTag({}, commonTag), ...SMALL, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: undefined },
      // In a session of its own, the guard survives whatever is sent to the controller's group or terminal.
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.guard.on('message', (reports: Report[]) => {
      for (const report of reports) this.receive(report);
    });
    this.guard.on('error', (error) => this.takeOver(`could not start: ${error.message}`, file));
    this.guard.on('close', (code, signal) => this.takeOver(`ended with ${signal ?? `code ${code ?? 0}`}`, file));
  }

  get alive(): boolean {
    return !this.lost;
  }

  /** Settles when the guard and all its trees are gone. */
  get done(): Promise<void> {
    return this.finished.promise;
  }

  async spawn(launch: Launch): Promise<Child & Pick<WatchedTree, 'release'>> {
    const tree = await this.newTree();
    const { tag } = tree;
    try {
      const carried = (tree.carried = launch.stdin === undefined ? undefined : new CarriedStreams());
      const address = carried ? undefined : this.server.address;
      const arrival = carried ?? this.server.expect(tag);
      this.send({ kind: 'spawn', tag, launch: { ...launch, cwd: path.resolve(launch.cwd) }, address });
      const [pid, streams] = await this.hold(Promise.all([tree.started.promise, arrival]));
      const end = (): Promise<void> => this.end(tree).then(() => (carried ? undefined : releaseStreams(streams)));
      const members = () => this.members(tree);
      return {
        pid,
        get stdin() {
          return streams.stdin;
        },
        stdout: streams.stdout,
        stderr: streams.stderr,
        exited: this.hold(tree.exited.promise),
        members,
        end,
        release: () => this.release(tree),
      };
    } catch (error) {
      this.server.abandon(tag);
      await this.end(tree);
      throw error;
    }
  }

  async watch(): Promise<WatchedTree> {
    const tree = await this.newTree();
    const { tag } = tree;
    this.send({ kind: 'watch', tag });
    const setRoot = (root: Root): void => {
      tree.root = root;
      if (this.trees.has(tag)) this.send({ kind: 'watch', tag, root });
    };
    return {
      tag: `${this.commonTag},${tag}`,
      setRoot,
      members: () => this.members(tree),
      release: () => this.release(tree),
      end: () => this.end(tree),
    };
  }

  /** Call only once no start is under way. */
  async close(): Promise<void> {
    await Promise.all([...this.trees.values()].map((tree) => this.end(tree)));
    // Not `disconnect()`, after which Node 20 never emits `close`.
    this.guard.kill('SIGTERM');
    await this.hold(this.done);
  }

  private async newTree(): Promise<Tree> {
    await this.hold(this.booted.promise);
    if (this.lost) throw this.lost;
    const tree = new Tree();
    this.trees.set(tree.tag, tree);
    return tree;
  }

  private end({ tag, gone }: Tree): Promise<void> {
    if (this.trees.has(tag)) this.send({ kind: 'end', tag });
    return this.hold(gone.promise);
  }

  private async members({ tag, root, listings }: Tree): Promise<TreeMember[] | undefined> {
    if (!this.trees.has(tag)) return [];
    if (process.platform === 'win32') return root?.running ? windowsTree(root.pid) : [];
    const listing = new Deferred<TreeMember[]>();
    listings.push(listing);
    this.send({ kind: 'list', tag });
    return this.hold(listing.promise);
  }

  private release({ tag, gone }: Tree): Promise<void> {
    if (this.trees.has(tag)) this.send({ kind: 'release', tag });
    return gone.promise;
  }

  private send(request: Request): void {
    // A guard that cannot be reached is of no use, and its end makes this process take over.
    this.guard.send(request, (error) => {
      if (error) this.guard.kill('SIGKILL');
    });
  }

  /** Keeps Node alive for `promise`. With nothing to wait for, the guard does not. */
  private async hold<T>(promise: Promise<T>): Promise<T> {
    if (this.awaited++ === 0) for (const handle of [this.guard, this.guard.channel]) handle?.ref();
    try {
      return await promise;
    } finally {
      if (--this.awaited === 0) for (const handle of [this.guard, this.guard.channel]) handle?.unref();
    }
  }

  private receive(report: Report): void {
    if (report.kind === 'ready') {
      this.booted.resolve();
      return;
    }
    const tree = this.trees.get(report.tag);
    if (!tree) return;
    switch (report.kind) {
      case 'started':
        tree.root = { pid: report.pid, running: true };
        tree.started.resolve(report.pid);
        break;
      case 'failed':
        tree.started.reject(Object.assign(new Error(report.message), { code: report.code }));
        this.forget(tree.tag);
        break;
      case 'output':
        tree.carried?.[report.stream].push(Buffer.from(report.base64, 'base64'));
        break;
      case 'closed':
        tree.carried?.end();
        tree.carried = undefined;
        break;
      case 'exited':
        if (tree.root) tree.root.running = false;
        tree.exited.resolve(report.exit);
        break;
      case 'members':
        tree.listings.shift()?.resolve(report.members);
        break;
      case 'gone':
        this.forget(tree.tag);
    }
  }

  private forget(tag: string): void {
    const tree = this.trees.get(tag);
    this.trees.delete(tag);
    // Only the guard can learn how its child ended, so this stands in when the guard has died.
    tree?.exited.resolve({ code: null, signal: 'SIGKILL' });
    tree?.carried?.end();
    tree?.gone.resolve();
    for (const listing of tree?.listings ?? []) listing.resolve([]);
    if (this.lost && this.trees.size === 0) this.finished.resolve();
  }

  private takeOver(cause: string, script: string): void {
    if (this.lost) return;
    this.lost = new Error(`Cadre's guard process (${script}) ${cause}.`);
    this.booted.resolve();
    this.server.close(this.lost);
    const orphans = new Trees((tag) => this.forget(tag));
    for (const { tag, root, started } of this.trees.values()) {
      // The guard only watches this tree and did not start it, so nobody waits for its start.
      started.promise.catch(() => undefined);
      started.reject(this.lost);
      orphans.watch(tag, root);
    }
    orphans.endAll();
    if (this.trees.size === 0) this.finished.resolve();
  }
}
