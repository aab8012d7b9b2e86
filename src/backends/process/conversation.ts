import { setImmediate as nextPoll } from 'node:timers/promises';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { unlessAborted } from '../../system/abort';
import { describeExit, type Child, type Exit, type Launch } from '../../system/child';
import { Deferred } from '../../system/deferred';
import { LogTail } from '../../system/log-tail';
import { quoteCommand } from '../../system/shell-line';
import { BackendError, type BackendContext, type Conversation, type TurnResult } from '../contract';
import { promptText } from '../prompt-text';
import { startFailure } from '../start-failure';

export interface Program extends Launch {
  input: 'stdin' | 'argument' | 'none';
}

/** More than this of one run would only slow the editor down. */
const TERMINAL_LIMIT = 1_000_000;

export class ProcessConversation implements Conversation {
  readonly id = undefined;
  readonly resumed = false;
  readonly modes = [];
  private readonly disposed = new Deferred();
  readonly ended = this.disposed.promise;
  /** A server that one run leaves in the background lives on for the next, until the agent ends. */
  private readonly children = new Set<Child>();

  constructor(
    private readonly program: Program,
    private readonly context: BackendContext,
  ) {}

  async prompt(content: ContentBlock[], signal: AbortSignal): Promise<TurnResult> {
    if (signal.aborted) return { stopReason: 'cancelled' };
    const prompt = promptText(content, this.context.systemPrompt);
    const child = await this.start(prompt);
    this.children.add(child);
    const stderr = new LogTail();
    const output = this.listen(child, stderr);

    const exit = await unlessAborted(child.exited, signal);
    if (exit?.code !== 0) {
      await child.end();
      this.children.delete(child);
    }
    await output.drain();
    if (!exit) return { stopReason: 'cancelled' };
    if (exit.code === 0) return { stopReason: 'end_turn' };
    throw this.failure(exit, stderr);
  }

  setMode(): Promise<void> {
    return Promise.reject(new Error('A process has no modes.'));
  }

  async dispose(): Promise<void> {
    await Promise.all([...this.children].map((child) => child.end()));
    this.disposed.resolve();
  }

  private async start(prompt: string): Promise<Child> {
    const { command, args, cwd, env, input } = this.program;
    if (input !== 'none' && prompt.trim() === '') {
      throw new BackendError({
        kind: 'failed',
        message: `The prompt for "${command}" is empty. Give one, or set "input: none".`,
      });
    }
    this.context.terminal.announce(quoteCommand([command, ...args]));
    try {
      const stdin = input === 'stdin' ? prompt : '';
      return await this.context.spawn({
        command,
        args: input === 'argument' ? [...args, prompt] : args,
        cwd,
        env,
        stdin,
      });
    } catch (error) {
      throw startFailure(error, this.program);
    }
  }

  private listen({ stdout, stderr }: Child, log: LogTail): { drain(): Promise<void> } {
    const { context } = this;
    let inTurn = true;
    let shown = 0;
    const show = (text: string): void => {
      if (shown > TERMINAL_LIMIT) return;
      shown += text.length;
      context.terminal.print(shown > TERMINAL_LIMIT ? `${text}\n[The rest is not shown here.]\n` : text);
    };
    stdout.setEncoding('utf8').on('data', (text: string) => {
      show(text);
      if (inTurn) context.update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    });
    stderr.setEncoding('utf8').on('data', (text: string) => {
      show(text);
      log.add(text);
    });
    const closed = [stdout, stderr].map(
      (pipe) => new Promise((resolve) => pipe.on('end', resolve).on('error', resolve)),
    );
    return {
      // What the process itself wrote has come before its exit, but a background child may hold the pipes for ever.
      async drain() {
        await Promise.race([Promise.all(closed), nextPoll()]);
        inTurn = false;
      },
    };
  }

  private failure(exit: Exit, stderr: LogTail): BackendError {
    const said = stderr.shown();
    return new BackendError({
      kind: 'failed',
      message: `"${this.program.command}" ${describeExit(exit)}.${said && `\n${said}`}`,
      ...(exit.code !== null && { exit: { code: exit.code, stderr: said } }),
    });
  }
}
