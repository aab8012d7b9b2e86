import { once } from 'node:events';
import type { Exit, Launch, TerminalChild, TerminalSize } from '../../system/child';
import { Deferred } from '../../system/deferred';
import type { WatchedTree } from '../../system/guard/link';
import { connectStreams, startChild } from '../../system/guard/start-child';
import { newTag } from '../../system/guard/tags';
import { Trees } from '../../system/guard/trees';
import { spawnInTerminal } from '../../system/terminal/spawn';

type Program = Pick<TerminalChild, 'exited' | 'release' | 'end'> &
  Partial<TerminalChild & Pick<WatchedTree, 'members'>>;

/** The programs that run in the sandbox. None can outlive this process, because their namespace ends with it. */
export class Programs {
  private readonly started = new Map<string, Program>();
  private readonly gone = new Map<string, Deferred>();
  private readonly trees = new Trees((tag) => {
    this.gone.get(tag)?.resolve();
    this.gone.delete(tag);
  });

  /** Nothing once it is gone. */
  get(tag: string): Program | undefined {
    return this.started.get(tag);
  }

  /** Its standard streams connect to `address`. Gives its pid. */
  async spawn(tag: string, launch: Launch, address: string): Promise<number> {
    const sockets = await connectStreams(address, tag);
    const tree = this.watch();
    const child = startChild(launch, tree.tag, sockets);
    const exited = new Promise<Exit>((resolve) => child.once('exit', (code, signal) => resolve({ code, signal })));
    const { pid = 0 } = child;
    if (pid > 0) tree.setRoot({ pid, running: true });
    else await once(child, 'spawn').finally(() => void tree.end());
    void exited.then(() => tree.setRoot({ pid, running: false }));
    this.started.set(tag, { ...tree, exited });
    return pid;
  }

  async spawnInTerminal(
    tag: string,
    launch: Launch,
    size: TerminalSize,
    onOutput: (data: string) => void,
  ): Promise<void> {
    const guard = {
      watch: () => Promise.resolve(this.watch()),
      spawn: () => Promise.reject(new Error('The sandbox has no terminal, because node-pty does not load.')),
    };
    this.started.set(tag, await spawnInTerminal(guard, launch, size, onOutput));
  }

  /** Resolves when all of it has ended, at once or by itself. */
  async forget(tag: string, how: 'end' | 'release'): Promise<void> {
    await this.started.get(tag)?.[how]();
    this.started.delete(tag);
  }

  private watch(): WatchedTree {
    const { trees } = this;
    const [tag, gone] = [newTag(), new Deferred()];
    this.gone.set(tag, gone);
    trees.watch(tag);
    const until = (begin: () => void): Promise<void> => (begin(), gone.promise);
    return {
      tag,
      setRoot: (root) => (trees.has(tag) ? trees.watch(tag, root) : undefined),
      members: () => Promise.resolve(trees.members(tag)),
      release: () => until(() => trees.release(tag)),
      end: () => until(() => trees.end(tag)),
    };
  }
}
