/** What the model was sent, whichever agent sent it. */
export interface Seen {
  vendor: Vendor;
  /** The system prompt. Gemini and OpenCode get Cadre's own in their first message instead. */
  system: string;
  /** Everything since the model last spoke: new messages, or the result of its tool call. */
  latest: string;
  /** Every message and tool result so far, the model's own words included. */
  conversation: string;
  /** The names of the tools on offer. */
  tools: string[];
  model: string;
}

export type Vendor = 'claude' | 'codex' | 'gemini' | 'opencode';

export type ToolStep =
  | { kind: 'shell'; command: string }
  | { kind: 'write'; path: string; text: string }
  | { kind: 'edit'; path: string; oldText: string; newText: string }
  | { kind: 'cadre'; tool: string; input: object };

export type Step =
  | ToolStep
  | { kind: 'say'; text: string }
  | { kind: 'think'; text: string }
  | { kind: 'call'; name: string; input: object }
  | { kind: 'error'; status: number; message: string }
  | { kind: 'wait'; ready: (seen: Seen) => boolean; meanwhile: string }
  /** Decides when its time comes. While a promise is pending, so is the model's answer. */
  | ((seen: Seen) => Step | Step[] | Promise<Step | Step[]>);

/** Ends the turn with this text. The next step answers the next prompt. */
export const say = (text: string): Step => ({ kind: 'say', text });

/** A thought that leads the next step. */
export const think = (text: string): Step => ({ kind: 'think', text });

/** Every agent asks permission for it. */
export const shell = (command: string): Step => ({ kind: 'shell', command });

/** Creates a file. `path` is absolute, and `text` ends with a newline. */
export const write = (path: string, text: string): Step => ({ kind: 'write', path, text });

/** Replaces whole lines, given without the last newline. `path` is absolute. */
export const edit = (path: string, oldText: string, newText: string): Step => ({
  kind: 'edit',
  path,
  oldText,
  newText,
});

/** Calls a tool of Cadre's MCP server. */
export const cadre = (tool: string, input: object = {}): Step => ({ kind: 'cadre', tool, input });

/** Calls one of the agent's own tools by its own name. */
export const call = (name: string, input: object): Step => ({ kind: 'call', name, input });

/** Fails the request, and the agent's retries of it. */
export const httpError = (status: number, message: string): Step => ({ kind: 'error', status, message });

/** Ends each turn with `meanwhile` until all of `texts` have arrived, in any order, then goes on with the next step. */
export const waitFor = (texts: string[], meanwhile = 'Waiting.'): Step => ({
  kind: 'wait',
  ready: ({ conversation }) => texts.every((text) => conversation.includes(text)),
  meanwhile,
});
