import TinyQueue from 'tinyqueue';
import { PRIORITIES, type TeamTask } from '../config/team';
import { dependencyOrder } from '../config/team-graph';

interface Node {
  task: TeamTask;
  index: number;
  priority: number;
  /** How many tasks lie on the longest path from here to an end. */
  remaining: number;
  waitsFor: number;
  /** It stays so when the task is taken up again for review comments, so that its dependents are not run twice. */
  hasCompleted: boolean;
  dependents: Node[];
}

/** Picks one of the free agents for a task that has no assignee, or none if none of them will do. */
export type Chooser = (task: TeamTask, free: ReadonlySet<string>) => string | undefined;

function newQueue(): TinyQueue<Node> {
  return new TinyQueue<Node>([], (a, b) => b.priority - a.priority || b.remaining - a.remaining || a.index - b.index);
}

/**
 * Decides which task starts next, and on whom. It has no clock and no effects. A task whose agent is busy is set aside
 * with that agent, and each release brings back one, so a task is handled a bounded number of times on average.
 */
export class ReadyQueue {
  private readonly nodes = new Map<string, Node>();
  private readonly ready = newQueue();
  /** By assignee; under `undefined`, those that found no fitting free agent. */
  private readonly setAside = new Map<string | undefined, TinyQueue<Node>>();
  private readonly free: Set<string>;

  constructor(
    tasks: TeamTask[],
    agents: string[],
    private readonly choose: Chooser,
    completed: ReadonlySet<string>,
  ) {
    this.free = new Set(agents);
    tasks.forEach((task, index) => {
      const priority = PRIORITIES.indexOf(task.priority ?? 'normal');
      this.nodes.set(task.id, {
        task,
        index,
        priority,
        remaining: 1,
        waitsFor: 0,
        hasCompleted: completed.has(task.id),
        dependents: [],
      });
    });
    for (const { id, dependsOn = [] } of dependencyOrder(tasks).reverse()) {
      const node = this.node(id);
      for (const needed of dependsOn) {
        const dependency = this.node(needed);
        dependency.dependents.push(node);
        dependency.remaining = Math.max(dependency.remaining, node.remaining + 1);
        if (!completed.has(needed)) node.waitsFor++;
      }
    }
  }

  /** Makes a task eligible, if its dependencies have completed. Otherwise the last of them will. */
  offer(id: string): void {
    const node = this.node(id);
    if (node.waitsFor === 0) this.ready.push(node);
  }

  complete(id: string): void {
    const node = this.node(id);
    if (node.hasCompleted) return;
    node.hasCompleted = true;
    for (const dependent of node.dependents)
      if (--dependent.waitsFor === 0 && !dependent.hasCompleted) this.ready.push(dependent);
  }

  /** The agent is busy until `release`. A task with `bestOf` takes all of those at once. */
  take(): { task: TeamTask; agent: string } | undefined {
    while (this.free.size > 0) {
      const node = this.ready.pop();
      if (!node) break;
      const { bestOf = [] } = node.task;
      const assignee = node.task.assignee ?? bestOf.find((name) => !this.free.has(name)) ?? bestOf[0];
      const agent = assignee ?? this.choose(node.task, this.free);
      if (agent !== undefined && this.free.delete(agent)) {
        for (const name of bestOf) this.free.delete(name);
        return { task: node.task, agent };
      }
      // It may have been brought back for one of these, which another task can have meanwhile.
      for (const name of bestOf) if (this.free.has(name)) this.bringBack(name);
      const queue = this.setAside.get(assignee) ?? newQueue();
      this.setAside.set(assignee, queue);
      queue.push(node);
    }
    return undefined;
  }

  release(agent: string): void {
    this.free.add(agent);
    this.bringBack(agent);
    this.bringBack(undefined);
  }

  /** All that depend on a task, directly or not, as far as `wanted` lets the walk go. */
  downstream(id: string, wanted: (id: string) => boolean): string[] {
    const found = new Set([this.node(id)]);
    for (const { dependents } of found) for (const node of dependents) if (wanted(node.task.id)) found.add(node);
    return [...found].slice(1).map(({ task }) => task.id);
  }

  private bringBack(assignee: string | undefined): void {
    const node = this.setAside.get(assignee)?.pop();
    if (node) this.ready.push(node);
  }

  private node(id: string): Node {
    const node = this.nodes.get(id);
    if (!node) throw new Error(`The task graph has no task "${id}".`);
    return node;
  }
}
