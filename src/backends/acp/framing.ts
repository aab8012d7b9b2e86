import type { AnyMessage } from '@agentclientprotocol/sdk';
import { isRecord, parseJson } from '../../system/json';

const MESSAGE_START = /\{\s*"(?:jsonrpc|id|method|params|result|error)"\s*:/g;
/** Each start that is tried costs a parse of the rest of the line. */
const MAX_STARTS = 16;
const MAX_LINE_LENGTH = 64 * 1024 * 1024;

export interface FrameListener {
  message(message: AnyMessage): void;
  log(text: string): void;
}

/**
 * Splits an agent's stdout into messages and log text. The SDK's `ndJsonStream` (2.12) loses a message
 * that follows log text on the same line.
 */
export class Framing {
  private line = '';

  constructor(private readonly listener: FrameListener) {}

  push(text: string): void {
    const pieces = text.split('\n');
    const unfinished = pieces.pop() ?? '';
    for (const piece of pieces) this.finishLine(piece);
    this.line += unfinished;
    if (this.line.length > MAX_LINE_LENGTH) throw new RangeError('wrote a line of more than 64 MB');
  }

  end(): void {
    this.finishLine('');
  }

  private finishLine(rest: string): void {
    const line = this.line + rest;
    this.line = '';
    const found = findMessage(line);
    const log = line.slice(0, found?.start);
    if (log.trim()) this.listener.log(`${log}\n`);
    if (found) this.listener.message(found.message);
  }
}

function findMessage(line: string): { start: number; message: AnyMessage } | undefined {
  const whole = parseMessage(line);
  if (whole) return { start: 0, message: whole };
  let tried = 0;
  for (const { index: start } of line.matchAll(MESSAGE_START)) {
    const message = parseMessage(line.slice(start));
    if (message) return { start, message };
    if (++tried === MAX_STARTS) break;
  }
  return undefined;
}

function parseMessage(text: string): AnyMessage | undefined {
  const value = parseJson(text);
  return isEnvelope(value) ? value : undefined;
}

/** The SDK validates the rest. */
function isEnvelope(value: unknown): value is AnyMessage {
  return isRecord(value) && value.jsonrpc === '2.0';
}
