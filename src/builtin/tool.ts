import type { ToolKind } from '@agentclientprotocol/sdk';
import type { z } from 'zod';
import type { FileDiff } from '../permissions/action';
import { isRecord } from '../system/json';

export interface ToolImage {
  mimeType: string;
  /** Base64. */
  data: string;
}

export interface ShownImage extends ToolImage {
  /** On a screenshot: the points that were acted on, as fractions of its width and height. Two are the ends of a drag. */
  marks?: { x: number; y: number }[];
}

export interface ToolResult {
  /** What the model reads. */
  text: string;
  /** For the model and the chat. */
  images?: ToolImage[];
  /** What the chat shows in place of `images`. */
  shown?: ShownImage[];
  /** For the chat alone. */
  diffs?: FileDiff[];
  isError?: boolean;
}

/** How a call looks in the chat. */
export interface ToolCard {
  title: string;
  kind?: ToolKind;
  locations?: { path: string; line?: number }[];
}

export interface ToolContext {
  callId: string;
  /** Aborts when the turn is cancelled. */
  signal: AbortSignal;
  /**
   * Live output for the call's card. A tool that sends any keeps it there, in place of the result's text. An empty
   * text is only a sign of life.
   */
  output(text: string): void;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  /** Text dialects give every value as a string; the agent converts them as this schema asks before `execute`. */
  parameters: z.ZodType<Input>;
  /** What the model is told of the parameters, for a tool that has a JSON Schema of its own. */
  jsonSchema?: Record<string, unknown>;
  /** The most characters of a result that the model reads. Of a longer one it gets the head, the tail and a file. */
  maxOutput?: number;
  /** Other names that models call it by. They are not advertised. */
  aliases?: readonly string[];
  /** Rewrites a call's arguments before they are checked. `calledAs` is the name or an alias. */
  adapt?(given: Record<string, unknown>, calledAs: string): Record<string, unknown>;
  card?(input: Input): ToolCard;
  /** A thrown error goes back to the model as the result. */
  execute(input: Input, context: ToolContext): ToolResult | string | Promise<ToolResult | string>;
}

/** Only infers the type of `input` from `parameters`. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

/** A plugin written in JavaScript can return anything, and the history must stay valid. */
export function toolResult(value: ToolResult | string | undefined): ToolResult {
  if (typeof value === 'string' || value === undefined) return { text: value ?? '' };
  return isRecord(value) && typeof value.text === 'string' ? value : { text: JSON.stringify(value) };
}
