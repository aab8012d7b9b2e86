import type { z } from 'zod';
import { describeIssues } from '../config/issues';
import { isTooLongText, TEXT_TOO_LONG } from '../config/limits';
import { Refusal } from './refusal';

/** An `outsider` is an MCP client that holds no agent's token. It has the rights of the EA. */
export type Caller = { kind: 'person' } | { kind: 'outsider' } | { kind: 'agent'; key: number };

export interface CallContext {
  caller: Caller;
  /** Aborts when the caller has gone away. */
  signal: AbortSignal;
}

/**
 * What may hold for an agent. It is an `ea` or a `worker`, it may start workers (`delegation`), it is in a `sandbox`, or it has the desktop,
 * Slack or a shared memory to use.
 */
export type Trait = 'ea' | 'worker' | 'delegation' | 'sandbox' | 'computer' | 'slack' | 'memory';

export interface Definition<Name extends string, Input extends z.ZodObject, Output, Context> {
  name: Name;
  description: string;
  input: Input;
  /** Operations for `people` are never MCP tools. */
  for: 'anyone' | 'people';
  /** Only an agent with this trait has it among its tools. That saves tokens, and refuses no call. */
  offeredWith?: Trait;
  /** It changes nothing. */
  readOnly?: true;
  /** It sets an agent to work, so it is refused when no controller holds the folder. */
  needsHost?: true;
  /** The arguments that hold a whole file. Every other text is bound by the limit on a text. */
  fileArguments?: string[];
  run(input: z.output<Input>, context: Context): Output | Promise<Output>;
}

export interface Operation<Name extends string, Input extends z.ZodObject, Output, Context> extends Omit<
  Definition<Name, Input, Output, Context>,
  'run'
> {
  /** Checks the caller and the input, then runs. */
  invoke: (input: unknown, context: Context) => Promise<Output>;
}

/** Gives the `operation` function for handlers that need `Context`. */
export function operationsOn<Context extends CallContext>() {
  return <const Name extends string, Input extends z.ZodObject, Output extends object>(
    definition: Definition<Name, Input, Output, Context>,
  ): Operation<Name, Input, Output, Context> => ({
    ...definition,
    async invoke(input, context) {
      if (definition.for === 'people' && context.caller.kind !== 'person') {
        throw new Refusal(`Only a person may call ${definition.name}.`);
      }
      const parsed = definition.input.safeParse(input, { reportInput: true });
      const refusal = (fault: string): Refusal => new Refusal(`Bad input for ${definition.name}: ${fault}`);
      if (!parsed.success) throw refusal(describeIssues(parsed.error.issues, definition.input));
      for (const [key, value] of Object.entries(parsed.data)) {
        if (!definition.fileArguments?.includes(key) && isTooLongText(value))
          throw refusal(`"${key}": ${TEXT_TOO_LONG}.`);
      }
      return definition.run(parsed.data, context);
    },
  });
}
