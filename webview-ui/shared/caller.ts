import type { CallTable } from '../../src/vscode/pages/protocol';
import { call } from './channel';

/** Makes a page's calls about one agent or run, and has their failures shown. */
export class Caller<Calls extends CallTable> {
  /** Paths in agents' text that are known to be files. */
  readonly files = new Set<string>();
  /** What the user has unfolded or folded. A list unmounts a row that scrolls away, and its state with it. */
  readonly folds = new Map<string, boolean>();

  constructor(
    private readonly subject: unknown,
    /** What relative paths start from. */
    readonly workdir: string,
    private readonly showFailure: (message: string | undefined) => void,
  ) {}

  /** A failure is shown, and gives `undefined`. */
  async ask<M extends keyof Calls & string>(
    method: M,
    params: Calls[M]['params'],
  ): Promise<{ result: Calls[M]['result'] } | undefined> {
    try {
      return { result: await call(this.subject, method, params) };
    } catch (error) {
      this.fail(error);
      return undefined;
    }
  }

  /** Asks after a pause, for what is typed letter by letter. Returns what calls it off, and drops a late answer. */
  askAfter<M extends keyof Calls & string>(
    pauseMs: number,
    method: M,
    params: Calls[M]['params'],
    take: (result: Calls[M]['result'] | undefined) => void,
  ): () => void {
    let wanted = true;
    const timer = window.setTimeout(() => {
      void this.ask(method, params).then((answer) => {
        if (wanted) take(answer?.result);
      });
    }, pauseMs);
    return () => {
      wanted = false;
      window.clearTimeout(timer);
    };
  }

  fail(error: unknown): void {
    this.showFailure(error instanceof Error ? error.message : String(error));
  }

  /** Does what the user asked for, and tells whether it worked. */
  async attempt<M extends keyof Calls & string>(method: M, params: Calls[M]['params']): Promise<boolean> {
    this.showFailure(undefined);
    return (await this.ask(method, params)) !== undefined;
  }

  act<M extends keyof Calls & string>(method: M, params: Calls[M]['params']): void {
    void this.attempt(method, params);
  }
}
