import { randomUUID } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import type { SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { Backend, Conversation } from '../backends/contract';
import { TurnRecord, type TurnProduct } from '../backends/turn-record';
import { localWorkplace, type LocalOptions, type LocalWorkplace } from '../builtin/local-workplace';
import { unlessAborted } from '../system/abort';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import type { TokenUsage } from '../teams/describe';

/** Text, or a chat of which the last user message counts. */
export type Prompt = string | { role: string; content: string | { type: string; text?: string }[] }[];

export interface RunOptions {
  signal?: AbortSignal;
}

export interface BackendResult extends TurnProduct {
  success: boolean;
  /** Only on failure. Secrets are redacted. */
  error?: string;
  /** 0 for what the agent does not report. */
  tokenUsage: TokenUsage;
  /** The agent ran out of tokens or of model requests. That still counts as a success. */
  budgetExceeded: boolean;
  /** `output` is what it had said by then. */
  aborted: boolean;
}

/** `text` is the next piece of the output, and `update` anything else that the agent reports. `done` comes last. */
export type StreamEvent =
  { type: 'text'; data: string } | { type: 'update'; data: SessionUpdate } | { type: 'done'; data: BackendResult };

export interface StandaloneOptions extends Pick<LocalOptions, 'permission'> {
  systemPrompt?: string;
}

/** One agent that a program runs by itself. It also serves as the `backend` of a team's agent. */
export class StandaloneBackend {
  private workplace: LocalWorkplace | undefined;
  private conversation: Conversation | undefined;
  private turn: { record: TurnRecord; onUpdate?: (update: SessionUpdate) => void } | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private disposal = new AbortController();

  constructor(
    readonly backend: Backend,
    readonly options: StandaloneOptions,
    private readonly trustsFolder = false,
  ) {}

  /** Runs take turns. It never rejects: a failure is in the result. */
  run(prompt: Prompt, { signal }: RunOptions = {}): Promise<BackendResult> {
    return this.enqueue(prompt, signal);
  }

  /** Leaving the loop early aborts the run. */
  async *stream(prompt: Prompt, { signal }: RunOptions = {}): AsyncGenerator<StreamEvent, void> {
    const abandoned = new AbortController();
    const events: StreamEvent[] = [];
    let wake = (): void => undefined;
    const push = (event: StreamEvent): void => {
      events.push(event);
      wake();
    };
    const done = this.enqueue(prompt, AbortSignal.any([abandoned.signal, ...(signal ? [signal] : [])]), (update) => {
      const text =
        update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text'
          ? update.content.text
          : undefined;
      push(text === undefined ? { type: 'update', data: update } : { type: 'text', data: text });
    }).then((data) => push({ type: 'done', data }));
    try {
      for (;;) {
        if (events.length === 0) await new Promise<void>((resolve) => (wake = resolve));
        for (const event of events.splice(0)) {
          yield event;
          if (event.type === 'done') return;
        }
      }
    } finally {
      abandoned.abort();
      await done;
    }
  }

  /** Aborts its runs, and resolves when every process that it started is gone. A later run starts afresh. */
  async dispose(): Promise<void> {
    this.disposal.abort();
    this.disposal = new AbortController();
    await (this.queue = this.queue.then(async () => {
      const { conversation, workplace } = this;
      this.conversation = this.workplace = undefined;
      await conversation?.dispose();
      await workplace?.dispose();
    }));
  }

  private enqueue(
    prompt: Prompt,
    signal?: AbortSignal,
    onUpdate?: (update: SessionUpdate) => void,
  ): Promise<BackendResult> {
    const aborted = AbortSignal.any([this.disposal.signal, ...(signal ? [signal] : [])]);
    const earlier = this.queue;
    const result = unlessAborted(earlier, aborted).then(() => this.perform(prompt, aborted, onUpdate));
    this.queue = Promise.all([earlier, result]).then(() => undefined);
    return result;
  }

  private async perform(
    prompt: Prompt,
    signal: AbortSignal,
    onUpdate?: (update: SessionUpdate) => void,
  ): Promise<BackendResult> {
    const record = new TurnRecord(() => path.join(os.tmpdir(), `cadre-output-${randomUUID()}.txt`));
    const result = (
      stopReason: StopReason | undefined,
      error?: string,
      { input = 0, output = 0 } = {},
    ): BackendResult => ({
      success: error === undefined && stopReason !== 'cancelled',
      ...record.finish(),
      ...(error !== undefined && { error }),
      tokenUsage: { input_tokens: input, output_tokens: output },
      budgetExceeded: stopReason === 'max_tokens' || stopReason === 'max_turn_requests',
      aborted: stopReason === 'cancelled',
    });
    const isAborted = (): boolean => signal.aborted;
    if (isAborted()) return result('cancelled');
    this.turn = { record, onUpdate };
    try {
      const { stopReason, tokens } = await (
        await this.open(signal)
      ).prompt([{ type: 'text', text: textOf(prompt) }], signal);
      return result(stopReason, stopReason === 'refusal' ? 'Its model refused to go on.' : undefined, tokens);
    } catch (error) {
      return isAborted() ? result('cancelled') : result(undefined, redact(messageOf(error)));
    } finally {
      this.turn = undefined;
    }
  }

  private async open(signal: AbortSignal): Promise<Conversation> {
    if (this.conversation) return this.conversation;
    const { permission, systemPrompt = '' } = this.options;
    const conversation = await this.backend.open({
      ...(this.workplace ??= localWorkplace({ permission, trustsFolder: this.trustsFolder })),
      systemPrompt,
      signal,
      update: (update) => {
        this.turn?.record.see(update);
        this.turn?.onUpdate?.(update);
      },
      toolOutput: (id, text) => this.turn?.record.toolOutput(id, text),
    });
    void conversation.ended.then(() => this.conversation === conversation && (this.conversation = undefined));
    return (this.conversation = conversation);
  }
}

function textOf(prompt: Prompt): string {
  const content = typeof prompt === 'string' ? prompt : (prompt.findLast(({ role }) => role === 'user')?.content ?? '');
  return typeof content === 'string' ? content : content.flatMap(({ text }) => text ?? []).join('\n');
}
