import { setImmediate as nextTurn } from 'node:timers/promises';
import { systemClock } from '../system/clock';
import type { Disposable } from '../system/disposable';
import { Emitter } from '../system/emitter';
import { messageOf } from '../system/errors';
import type { RawClient } from './client';
import type { Connection } from './connect';
import type { Host } from './host';

const RETRY_MS = 3000;

interface Subscription {
  start(client: RawClient): Disposable;
  active?: Disposable;
}

/** A client that outlives its controller's host: it takes the folder over, or attaches again, and resubscribes. */
export class LastingConnection implements RawClient {
  /** Emits when `current` or `failure` has changed. */
  readonly onChange = new Emitter();
  current: Connection | undefined;
  /** Why the folder could not be opened. It is tried again now and then, and at the next call. */
  failure: string | undefined;
  private connecting: Promise<Connection> | undefined;
  private readonly subscriptions = new Set<Subscription>();
  private closed = false;
  private retry: Disposable | undefined;

  /** A command gives the connection that it has made. It then follows a handover, but ends with a host that just ends. */
  constructor(
    private readonly folder: string,
    private readonly host: Host,
    private readonly first?: Connection,
  ) {
    if (first) this.connecting = Promise.resolve(this.adopt(first));
    else this.reconnect();
  }

  /** A call that only waits or reads is made again after a handover. */
  async call(operation: string, input: unknown, signal?: AbortSignal): Promise<unknown> {
    for (;;) {
      const connection = await this.connection();
      const wasMoving = connection.isMoving();
      try {
        if (!wasMoving) return await connection.client.call(operation, input, signal);
      } catch (error) {
        if (!connection.isMoving() || !(await isReadOnly(operation))) throw error;
      }
      await connection.lost;
    }
  }

  subscribe(topic: string, input: unknown, listener: (message: unknown) => void): Disposable {
    const subscription: Subscription = { start: (client) => client.subscribe(topic, input, listener) };
    this.subscriptions.add(subscription);
    this.activate(subscription);
    return {
      dispose: () => {
        if (this.subscriptions.delete(subscription)) subscription.active?.dispose();
      },
    };
  }

  async close(): Promise<void> {
    this.closed = true;
    this.retry?.dispose();
    await Promise.allSettled([this.connecting]);
    await this.current?.close();
  }

  private connection(): Promise<Connection> {
    if (this.closed) return Promise.reject(new Error(`${this.folder} is no longer open.`));
    return (this.connecting ??= this.connect());
  }

  private async connect(): Promise<Connection> {
    try {
      // An `import()` is a `require` once bundled, and would hold up whatever made this object, such as an activation.
      await nextTurn();
      const { connect } = await import('./connect');
      return this.adopt(await connect(this.folder, this.host));
    } catch (error) {
      [this.connecting, this.failure] = [undefined, messageOf(error)];
      this.retry?.dispose();
      this.retry = (this.host.clock ?? systemClock).after(RETRY_MS, () => this.reconnect(), { ref: false });
      throw error;
    } finally {
      this.onChange.emit();
    }
  }

  private reconnect(): void {
    void Promise.allSettled([this.connection()]);
  }

  private adopt(connection: Connection): Connection {
    [this.current, this.failure] = [connection, undefined];
    for (const subscription of [...this.subscriptions]) this.activate(subscription);
    void connection.lost.then(() => {
      if (this.first && !connection.isMoving()) return;
      this.current = this.connecting = undefined;
      this.reconnect();
    });
    return connection;
  }

  private activate(subscription: Subscription): void {
    try {
      if (this.current && this.subscriptions.has(subscription))
        subscription.active = subscription.start(this.current.client);
    } catch (error) {
      this.host.log(messageOf(error));
    }
  }
}

async function isReadOnly(operation: string): Promise<boolean> {
  const { catalogue } = await import('./catalogue');
  return catalogue.some(({ name, readOnly }) => name === operation && readOnly);
}
