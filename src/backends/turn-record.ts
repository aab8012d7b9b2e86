import fs from 'node:fs';
import path from 'node:path';
import type { SessionUpdate, ToolCallStatus, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { PRIVATE_DIR, PRIVATE_FILE } from '../store/layout';
import { messageOf } from '../system/errors';
import { headAndTail } from '../system/excerpt';
import { TextBuffer } from '../system/text-buffer';
import { TextTail } from '../system/text-tail';
import { textOf } from './tool-text';

/** Past this many bytes, only a file holds all of an output. */
const OUTPUT_LIMIT = 1024 * 1024;
/** In characters, which may take three bytes each. */
const KEPT_AT_EACH_END = 100_000;
const TOOL_OUTPUT_LIMIT = 10_000;

export interface ToolCallRecord {
  id: string;
  /** Its title. */
  toolName: string;
  status: ToolCallStatus;
  input: unknown;
  output: string;
  /** Milliseconds. */
  duration: number;
}

export interface TurnProduct {
  output: string;
  /** Has all of an output that was too long to keep. */
  outputFile?: string;
  toolCalls: ToolCallRecord[];
}

/** Collects what an agent produces for one task, in flat memory however much that is. */
export class TurnRecord {
  /** All of the output, or its head once it has spilled. */
  private head = new TextBuffer();
  private tail = new TextTail(KEPT_AT_EACH_END);
  private bytes = 0;
  private spill: { file: string; descriptor?: number; error?: unknown } | undefined;
  private afterTool = false;
  private readonly calls = new Map<string, { record: ToolCallRecord; began: number }>();

  constructor(private readonly spillFile: () => string) {}

  see(update: SessionUpdate): void {
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.afterTool ||= !this.calls.has(update.toolCallId);
      this.updateCall(update);
    } else if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      // What is said after a tool call is a new paragraph, unless the agent has put a break of its own.
      const joins =
        this.afterTool && /^\S\S$/.test((this.tail.text || this.head.text).slice(-1) + update.content.text.charAt(0));
      this.afterTool = false;
      this.write(joins ? `\n\n${update.content.text}` : update.content.text);
    }
  }

  toolOutput(id: string, text: string): void {
    const record = this.calls.get(id)?.record;
    if (record) record.output = (record.output + text).slice(-TOOL_OUTPUT_LIMIT);
  }

  /** Forgets all of it, for a turn that starts again. */
  reset(): void {
    const { outputFile } = this.finish();
    if (outputFile !== undefined) fs.rmSync(outputFile);
    this.tail = new TextTail(KEPT_AT_EACH_END);
    [this.head, this.bytes, this.spill, this.afterTool] = [new TextBuffer(), 0, undefined, false];
    this.calls.clear();
  }

  finish(): TurnProduct {
    const toolCalls = [...this.calls.values()].map(({ record }) => record);
    if (!this.spill) return { output: this.head.text, toolCalls };
    const { file, descriptor, error } = this.spill;
    if (descriptor !== undefined) fs.closeSync(descriptor);
    this.spill.descriptor = undefined;
    const where = error === undefined ? `all of it is in ${file}` : `it could not be saved: ${messageOf(error)}`;
    const output = `${this.head.text}\n… the output has ${this.bytes} bytes; ${where} …\n${this.tail.text}`;
    return { output, ...(error === undefined && { outputFile: file }), toolCalls };
  }

  private write(text: string): void {
    this.bytes += Buffer.byteLength(text);
    if (!this.spill && this.bytes <= OUTPUT_LIMIT) {
      this.head.add(text);
      return;
    }
    const unsaved = this.spill ? text : this.head.text + text;
    if (!this.spill) (this.head = new TextBuffer()).add(unsaved.slice(0, KEPT_AT_EACH_END));
    const spill = (this.spill ??= { file: this.spillFile() });
    this.tail.add(unsaved);
    if (spill.error !== undefined) return;
    try {
      if (spill.descriptor === undefined) fs.mkdirSync(path.dirname(spill.file), PRIVATE_DIR);
      spill.descriptor ??= fs.openSync(spill.file, 'a', PRIVATE_FILE);
      // Synchronous, which holds back a process that writes faster than the disk does.
      fs.writeFileSync(spill.descriptor, unsaved);
    } catch (error) {
      spill.error = error;
    }
  }

  private updateCall(update: ToolCallUpdate): void {
    const id = update.toolCallId;
    const call = this.calls.get(id) ?? {
      record: { id, toolName: id, status: 'pending', input: {}, output: '', duration: 0 },
      began: Date.now(),
    };
    this.calls.set(id, call);
    const { record } = call;
    record.toolName = update.title ?? record.toolName;
    record.status = update.status ?? record.status;
    record.input = update.rawInput ?? record.input;
    record.output = headAndTail(textOf(update), TOOL_OUTPUT_LIMIT) || record.output;
    record.duration = Date.now() - call.began;
  }
}
