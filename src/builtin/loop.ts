import type { StopReason } from '@agentclientprotocol/sdk';
import { randomUUID } from 'node:crypto';
import type { AgentComposer } from './composer';
import type { Dialogue } from './dialogue';
import type { ToolCallEngine } from './engines/engine';
import { withGrace } from './grace';
import { notice, type Listener } from './listener';
import { fitResult } from './long-result';
import { callsOf, missingResults, textOf, type AssistantMessage, type ToolCall, type UserMessage } from './message';
import type { Model } from './models/model';
import { Repeats, STOP_AT, WARN_AT } from './repeats';
import { runCall } from './run-call';
import type { Tool, ToolResult } from './tool';
import type { ToolSelection } from './tool-selection';

export interface LoopParts {
  model: Model;
  instructions: string;
  maxTurns: number;
  dialogue: Dialogue;
  composer: AgentComposer;
  engine: ToolCallEngine;
  /** Absent: every tool is offered. */
  selection?: ToolSelection;
  /** Where results that are too long for the model are kept. */
  stateDir: string;
  listener: Listener;
  signal: AbortSignal;
}

/** A call that succeeds after this long was waiting for something, and repeating it is no loop. */
const WAITING_MS = 5000;
const CUT_OFF = 'Your reply reached its length limit inside this call, so it was not run. Do it in smaller steps.';

/** One prompt: the model and its tools take turns until a reply has no call. */
export class Loop {
  output = '';
  loopDetected = false;
  readonly toolCalls: { name: string; arguments: Record<string, unknown>; result: ToolResult }[] = [];
  private readonly repeats = new Repeats();
  private answered = false;
  /** What the user has added since the last request. Absent once the prompt is over. */
  private added: UserMessage[] | undefined = [];

  constructor(private readonly parts: LoopParts) {}

  steer(message: UserMessage): boolean {
    return this.added?.push(message) !== undefined;
  }

  /** However it ends, the history is one that a provider accepts. */
  async run(prompt: UserMessage): Promise<StopReason> {
    const { dialogue, composer, signal, maxTurns } = this.parts;
    await dialogue.add(...missingResults(dialogue.memory.messages, 'This call was cut off. Check what it has done.'));
    const before = dialogue.memory.messages;
    await dialogue.add(prompt);
    try {
      const openings = await withGrace(composer.openings(dialogue.memory.id, signal), signal);
      for (const { text, images } of openings ?? []) await dialogue.add({ role: 'user', note: true, text, images });
      for (let turn = 0; turn < maxTurns; turn++) {
        signal.throwIfAborted();
        await this.hook('onEachAgentLoopStart');
        if (this.added?.length) await dialogue.add(...this.added.splice(0));
        const stopReason = await this.step().finally(() => this.hook('onEachAgentLoopEnd'));
        if (stopReason && !(stopReason === 'end_turn' && this.added?.length)) return stopReason;
      }
      return 'max_turn_requests';
    } catch (error) {
      if (signal.aborted) return await this.cancelled();
      // The caller sends the prompt again, and one that the provider refuses must not spoil every later request.
      this.added = undefined;
      if (!this.answered) await dialogue.replace(before);
      throw error;
    } finally {
      const unread = this.added ?? [];
      this.added = undefined;
      if (unread.length > 0) await dialogue.add(...unread);
      await this.hook('onAgentLoopEnd');
    }
  }

  private async step(): Promise<StopReason | undefined> {
    const { dialogue, composer, engine, model, signal, instructions, listener } = this.parts;
    const all = composer.getTools();
    const tools = this.parts.selection?.among(all) ?? all;
    const sections = [instructions, composer.generateSystemPrompt((call) => engine.renderCall(call))];
    const system = engine.preparePrompt(sections.filter(Boolean).join('\n\n'), tools);
    const { parts, finishReason } = await dialogue.ask({ model, system, tools, signal });
    const { message, malformed } = engine.finalize(parts, dialogue.memory.messages);
    const reply = this.withFinalCalls(message);
    this.answered = true;
    this.output = textOf(reply.parts).trim() || this.output;
    await dialogue.add(reply);

    const calls = callsOf(reply.parts);
    if (calls.length === 0 && malformed === undefined) {
      if (finishReason === 'content-filter') return 'refusal';
      if (finishReason === 'length') return 'max_tokens';
      const silent = this.output === '' && this.toolCalls.length === 0;
      if (silent) listener.update(notice('info', 'The model gave no answer.'));
      return 'end_turn';
    }
    const outcomes = [];
    // A tool that the request had no room for still runs, if the model calls it.
    const callable = [...new Set([...tools, ...all])];
    for (const call of calls) {
      const isCutOff = finishReason === 'length' && call.malformed !== undefined;
      outcomes.push(await this.call(isCutOff ? { ...call, malformed: CUT_OFF } : call, callable));
    }
    signal.throwIfAborted();
    if (malformed !== undefined) {
      listener.update(notice('warning', 'The model wrote a call that could not be read, and is asked to correct it.'));
      await dialogue.add({ role: 'user', note: true, text: `Error: ${malformed}` });
    }
    return this.checkRepeats(outcomes, calls);
  }

  /** Text dialects give no ids, and some servers start theirs anew in each reply. */
  private withFinalCalls(message: AssistantMessage): AssistantMessage {
    const { engine, dialogue } = this.parts;
    const taken = new Set(dialogue.memory.messages.map((earlier) => (earlier.role === 'tool' ? earlier.callId : '')));
    const parts = message.parts.map((part) => {
      if (part.type !== 'call') return part;
      const id = part.id === '' || taken.has(part.id) ? `call_${randomUUID().replaceAll('-', '')}` : part.id;
      taken.add(id);
      return { ...(engine.finalizeCall?.(part) ?? part), id };
    });
    return { ...message, parts };
  }

  private async call(call: ToolCall, tools: readonly Tool[]): Promise<unknown> {
    const { dialogue, composer, listener, signal, model, stateDir } = this.parts;
    signal.throwIfAborted();
    const since = performance.now();
    const after = (result: ToolResult): Promise<ToolResult> => composer.afterToolCall(dialogue.memory.id, call, result);
    const result = await runCall(call, { tools, listener, signal, after });
    const { id: callId, name } = call;
    const { images, isError } = result;
    const limit = Math.min(
      dialogue.resultLimit(model),
      tools.find((tool) => tool.name === name)?.maxOutput ?? Infinity,
    );
    const text = await fitResult(result.text, limit, stateDir);
    this.toolCalls.push({ name, arguments: call.arguments, result });
    await dialogue.add({ role: 'tool', callId, name, text, images, isError });
    if (!isError && performance.now() - since > WAITING_MS) this.repeats.reset();
    return [name, call.arguments, result.text, images];
  }

  private async checkRepeats(outcomes: unknown[], calls: ToolCall[]): Promise<StopReason | undefined> {
    const { dialogue, listener } = this.parts;
    const times = this.repeats.add(outcomes);
    const what = calls.length > 0 ? `called ${calls.map(({ name }) => name).join(', ')}` : 'wrote an unreadable call';
    if (times >= STOP_AT) {
      this.loopDetected = true;
      listener.update(notice('warning', `Stopped a loop: the model ${what} ${times} times with the same result.`));
      return 'max_turn_requests';
    }
    if (times >= WARN_AT) {
      const text = `[From Cadre] You ${what} ${times} times with the same result. Try another way, or say what blocks you.`;
      await dialogue.add({ role: 'user', note: true, text });
    }
    return undefined;
  }

  private async cancelled(): Promise<StopReason> {
    const { dialogue } = this.parts;
    const text = dialogue.unfinished;
    dialogue.unfinished = '';
    this.output = text.trim() || this.output;
    await dialogue.add(
      ...missingResults(dialogue.memory.messages, 'The user stopped the turn before this call ran.'),
      ...(text === '' ? [] : [{ role: 'assistant' as const, parts: [{ type: 'text' as const, text }] }]),
      { role: 'user', note: true, text: '[From Cadre] The user stopped that turn.' },
    );
    return 'cancelled';
  }

  private async hook(name: 'onEachAgentLoopStart' | 'onEachAgentLoopEnd' | 'onAgentLoopEnd'): Promise<void> {
    const { composer, dialogue, signal } = this.parts;
    await withGrace(
      composer.each(name, (plugin) => plugin[name]?.(dialogue.memory.id)),
      signal,
    );
  }
}
