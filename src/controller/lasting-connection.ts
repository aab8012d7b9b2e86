import type { Disposable } from '../system/disposable';
import { Emitter } from '../system/emitter';
import { messageOf } from '../system/errors';
import type { RawClient } from './client';
import { connect, type Connection } from './connect';
import type { Host } from './host';

interface Subscription {
  start(client: RawClient): Disposable;
  active?: Disposable;
}

/** A client that outlives its controller's host: it takes the folder over, or attaches again, and resubscribes. */
export class LastingConnection implements RawClient {
  /** Emits when `current` or `failure` has changed. */
  readonly onChange = new Emitter();
  current: Connection | undefined;
  /** Why the folder could not be opened. The next call tries again. */
  failure: string | undefined;
  private connecting: Promise<Connection> | undefined;
  private readonly subscriptions = new Set<Subscription>();
  private closed = false;

  constructor(
    private readonly folder: string,
    private readonly host: Host,
  ) {
    void Promise.allSettled([this.connection()]);
  }

  async call(operation: string, input: unknown): Promise<unknown> {
    return (await this.connection()).client.call(operation, input);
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
    await Promise.allSettled([this.connecting]);
    await this.current?.close();
  }

  private connection(): Promise<Connection> {
    if (this.closed) return Promise.reject(new Error(`${this.folder} is no longer open.`));
    return (this.connecting ??= this.connect());
  }

  private async connect(): Promise<Connection> {
    try {
      const connection = await connect(this.folder, this.host);
      [this.current, this.failure] = [connection, undefined];
      for (const subscription of [...this.subscriptions]) this.activate(subscription);
      void connection.lost.then(() => {
        this.current = this.connecting = undefined;
        return Promise.allSettled([this.connection()]);
      });
      return connection;
    } catch (error) {
      [this.connecting, this.failure] = [undefined, messageOf(error)];
      throw error;
    } finally {
      this.onChange.emit();
    }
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
