import { unlessAborted } from '../system/abort';
import { Deferred } from '../system/deferred';
import type { Backend, Conversation } from './contract';
import { promptText } from './prompt-text';

/** The short way to write a backend. To stream, ask permission or load conversations, implement `Backend`. */
export interface SimpleBackend {
  label?: string;
  /** The system prompt leads `prompt`. Throwing fails the attempt. */
  run(prompt: string, options: { signal: AbortSignal; cwd: string }): SimpleResult | Promise<SimpleResult>;
}

export type SimpleResult =
  string | { output: string; tokenUsage?: { input_tokens: number; output_tokens: number }; costUsd?: number };

export function asBackend(custom: Backend | SimpleBackend): Backend {
  if ('open' in custom) return custom;
  const { label = 'custom' } = custom;
  return {
    label,
    detect: () => Promise.resolve({ available: true, installed: true, command: label }),
    open(context) {
      const disposed = new Deferred();
      let total = 0;
      return Promise.resolve<Conversation>({
        id: undefined,
        resumed: false,
        modes: [],
        ended: disposed.promise,
        async prompt(content, signal) {
          const running = custom.run(promptText(content, context.systemPrompt), { signal, cwd: context.cwd });
          const result = await unlessAborted(Promise.resolve(running), signal);
          if (signal.aborted) return { stopReason: 'cancelled' };
          const {
            output = '',
            tokenUsage,
            costUsd,
          }: Partial<SimpleResult & object> = typeof result === 'object' ? result : { output: result };
          context.update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: output } });
          if (costUsd !== undefined) {
            context.update({
              sessionUpdate: 'usage_update',
              used: 0,
              size: 0,
              cost: { amount: (total += costUsd), currency: 'USD' },
            });
          }
          return {
            stopReason: 'end_turn',
            tokens: tokenUsage && { input: tokenUsage.input_tokens, output: tokenUsage.output_tokens },
          };
        },
        setMode: () => Promise.reject(new Error(`${label} has no modes.`)),
        dispose() {
          disposed.resolve();
          return disposed.promise;
        },
      });
    },
  };
}
