import type { LanguageModelV3CallOptions, LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { Environment } from '../../system/child';
import { schemaOf } from '../arguments';
import { createDialectParser, type Dialect, type ParsedReply, type TaggedDialect } from '../dialects/parser';
import { callsOf, textOf, type AssistantMessage, type Message, type ReplyPart } from '../message';
import type { UsageExample } from '../plugin';
import type { Tool } from '../tool';
import type { FinishedReply, ReplyStream, Shown, ToolCallEngine } from './engine';
import { GRAMMARS, type Grammar } from './grammars';
import { joinUserTurns, userTurn } from './turns';

export interface DialectEngineOptions {
  thinkTag?: string;
  /** Where `THINK_TOKEN` and `NATIVE_THINKING` are read. Default: this process's environment. */
  env?: Environment;
  /** Further dialects whose calls count in a reply. */
  alsoAccept?: readonly TaggedDialect[];
}

/** Tool calls as text, for a model with no function calling. */
export class DialectToolCallEngine implements ToolCallEngine {
  private readonly grammar: Grammar;
  private readonly thinkTag: string;
  private readonly nativeThinking: string | undefined;

  constructor(
    private readonly dialect: Dialect,
    private readonly options: DialectEngineOptions = {},
  ) {
    const env = options.env ?? process.env;
    this.grammar = GRAMMARS[dialect];
    this.thinkTag = options.thinkTag ?? (env.THINK_TOKEN || this.grammar.thinkTag);
    this.nativeThinking = env.NATIVE_THINKING;
  }

  preparePrompt(instructions: string, tools: readonly Tool[]): string {
    const { rules, ending } = this.grammar;
    const definitions = tools.map((tool) =>
      JSON.stringify({ type: 'function', name: tool.name, description: tool.description, parameters: schemaOf(tool) }),
    );
    const calling = [
      `# Tools\n\n${definitions.join('\n')}`,
      `Call these tools in this form:\n\n${this.renderCall({ name: 'NAME', arguments: { KEY: 'VALUE' } })}`,
      `${rules} Stop right after the call. Its result comes in the next message.`,
    ];
    // Another engine of the same composition may have said these already.
    const shared = [this.thinking(), ending].filter((text) => !instructions.includes(text));
    return [instructions, ...(tools.length > 0 ? calling : []), ...shared].join('\n\n');
  }

  renderCall(call: UsageExample): string {
    return this.grammar.write([call]);
  }

  renderHistory(messages: readonly Message[]): LanguageModelV3Prompt {
    return joinUserTurns(
      messages.flatMap((message) => {
        if (message.role === 'user') return userTurn(message.text, message.images);
        if (message.role === 'tool') {
          return userTurn(
            `Tool "${message.name}" result:\n${message.isError ? 'Error: ' : ''}${message.text}`,
            message.images,
          );
        }
        const text = message.raw ?? this.rewrite(message);
        return text.trim() === '' ? [] : { role: 'assistant' as const, content: [{ type: 'text' as const, text }] };
      }),
    );
  }

  /** Sends no stop sequence, since a closing tag may also stand inside a value. */
  prepareRequest(request: LanguageModelV3CallOptions): LanguageModelV3CallOptions {
    if (this.nativeThinking !== 'bypass' || request.prompt.at(-1)?.role === 'assistant') return request;
    return { ...request, prompt: [...request.prompt, { role: 'assistant', content: [{ type: 'text', text: '' }] }] };
  }

  createStream(): ReplyStream {
    const shown: Shown[] = [];
    const parser = createDialectParser(this.dialect, {
      ...this.parsing(),
      onReasoning: (text) => shown.push({ kind: 'reasoning', text }),
      onAnswer: (text) => shown.push({ kind: 'answer', text }),
    });
    return {
      push(chunk) {
        parser.push(chunk);
        return shown.splice(0);
      },
      end: () => {
        const { farewell } = this.split(parser.end());
        return [...shown, ...(farewell ? [{ kind: 'answer', text: farewell } as const] : [])];
      },
    };
  }

  finalize(parts: ReplyPart[]): FinishedReply {
    const whole = textOf(parts);
    let raw = whole;
    let malformed: string | undefined;
    const parser = createDialectParser(this.dialect, {
      ...this.parsing(),
      onMalformed: (message) => (malformed = message),
      // What follows is often a result that the model has made up, and it would believe that later.
      onBlockEnd: (length) => (raw = whole.slice(0, length)),
    });
    parser.push(whole);
    const parsed = parser.end();
    const { calls, farewell } = this.split(parsed);
    const found = calls.map((call) => ({ type: 'call' as const, id: '', ...call }));
    // A server may recognise the dialect itself, and hand the calls over as native ones.
    const native = callsOf(parts);
    const text = farewell ?? parsed.answer ?? '';
    const message: AssistantMessage = {
      role: 'assistant',
      parts: [{ type: 'text', text }, ...found, ...native],
      raw: native.length > 0 ? [raw, this.grammar.write(native)].filter(Boolean).join('\n') : raw,
    };
    return { message, malformed };
  }

  private parsing(): Pick<DialectEngineOptions, 'thinkTag' | 'alsoAccept'> {
    return { thinkTag: this.thinkTag, alsoAccept: this.options.alsoAccept };
  }

  private thinking(): string {
    if (this.dialect === 'thought_action') return 'Begin each reply with a line "Thought: YOUR REASONING".';
    if (this.nativeThinking === 'true') return '';
    return `Begin each reply with your reasoning, between <${this.thinkTag}> and </${this.thinkTag}>.`;
  }

  /** In `thought_action`, two of the actions are not tools. They are how the model gives its answer. */
  private split({ calls }: ParsedReply): { calls: UsageExample[]; farewell?: string } {
    const at = calls.findIndex(({ name }) => name === 'finished' || name === 'call_user');
    const last = calls[at];
    if (this.dialect !== 'thought_action' || !last) return { calls };
    const { content } = last.arguments;
    const standard = last.name === 'finished' ? 'Done.' : 'I need your help to go on.';
    return { calls: calls.slice(0, at), farewell: typeof content === 'string' && content ? content : standard };
  }

  /** A reply from before the conversation moved to this dialect. */
  private rewrite({ parts }: AssistantMessage): string {
    const calls = callsOf(parts);
    return [textOf(parts), calls.length > 0 && this.grammar.write(calls)].filter(Boolean).join('\n');
  }
}
