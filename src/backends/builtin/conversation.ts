import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { ComposableAgent } from '../../builtin/composable-agent';
import type { Usage } from '../../builtin/memory';
import { Deferred } from '../../system/deferred';
import { BackendError, type Conversation, type TurnResult } from '../contract';
import { backendError } from './faults';
import { readPrompt } from './prompt';

const WENT_IN_CIRCLES = 'The model kept repeating a call with the same result, so its turn was stopped.';

/** The built-in agent behind the agent contract. */
export class BuiltinConversation implements Conversation {
  readonly modes = [];
  readonly takesImages = true;
  readonly takesSteering = true;
  private readonly end = new Deferred();
  readonly ended = this.end.promise;
  private reported: Usage;
  /** The signal of the latest turn. */
  private turn: AbortSignal | undefined;

  constructor(
    private readonly agent: ComposableAgent,
    readonly resumed: boolean,
  ) {
    this.reported = agent.memory.usage;
  }

  get id(): string {
    return this.agent.memory.id;
  }

  async prompt(content: ContentBlock[], signal: AbortSignal): Promise<TurnResult> {
    this.turn = signal;
    try {
      const { text, images } = await readPrompt(content, this.agent.workplace, signal);
      const { stopReason, loopDetected } = await this.agent.run(text, { images, signal });
      if (loopDetected) throw new BackendError({ kind: 'failed', message: WENT_IN_CIRCLES });
      return { stopReason, ...this.unreported() };
    } catch (error) {
      if (signal.aborted) return { stopReason: 'cancelled', ...this.unreported() };
      throw Object.assign(backendError(error), this.unreported());
    }
  }

  async steer(content: ContentBlock[]): Promise<boolean> {
    if (!this.turn) return false;
    const { text, images } = await readPrompt(content, this.agent.workplace, this.turn);
    return this.agent.steer(text, images);
  }

  /** The tokens that were used since this was last called, without cache reads. */
  unreported(): Pick<TurnResult, 'tokens'> {
    const { usage } = this.agent.memory;
    const uncached = ({ input, cacheRead = 0 }: Usage): number => input - cacheRead;
    const tokens = {
      input: Math.max(0, uncached(usage) - uncached(this.reported)),
      output: usage.output - this.reported.output,
    };
    this.reported = usage;
    return tokens.input + tokens.output > 0 ? { tokens } : {};
  }

  setMode(modeId: string): Promise<void> {
    return Promise.reject(new Error(`The built-in agent has no mode "${modeId}".`));
  }

  async dispose(): Promise<void> {
    await this.agent.dispose().finally(this.end.resolve);
  }
}
