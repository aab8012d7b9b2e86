import { ACTION_CALLS } from './action-calls';
import type { BlockSyntax } from './block';
import { functionCalls } from './function-calls';
import { JSON_CALLS } from './json-calls';
import { Reader, type Parsing } from './reader';
import { Reply, type ParsedReply, type ReplyListeners } from './reply';
import { readTaggedReply } from './tagged-reply';
import { readThoughtAction } from './thought-action';

export type { DialectCall, ParsedReply } from './reply';

export const DIALECTS = ['code_env', 'mcp_env', 'computer_env', 'seed_tool_call', 'thought_action'] as const;
export type Dialect = (typeof DIALECTS)[number];
/** The dialects that put their calls between a pair of tags. */
export type TaggedDialect = Exclude<Dialect, 'thought_action'>;

export interface DialectOptions extends ReplyListeners {
  /** The name of a think tag, without brackets, besides `think`, `thinkt` and `think_…`. */
  thinkTag?: string;
  /** Further dialects whose call blocks count, for a prompt that offers several environments. */
  alsoAccept?: readonly TaggedDialect[];
}

export interface DialectParser {
  push(chunk: string): void;
  end(): ParsedReply;
}

const BLOCKS: Record<TaggedDialect, BlockSyntax> = {
  code_env: functionCalls('code_env'),
  mcp_env: JSON_CALLS,
  computer_env: ACTION_CALLS,
  seed_tool_call: functionCalls('seed:tool_call'),
};

/** Parses one reply of a model as it streams. How the reply is cut into chunks makes no difference. */
export function createDialectParser(dialect: Dialect, options: DialectOptions = {}): DialectParser {
  if (!DIALECTS.includes(dialect)) throw new Error(`"${dialect}" is not a dialect. Use ${DIALECTS.join(', ')}.`);
  const reply = new Reply(options);
  const reader = new Reader((source) => readReply(source, reply, dialect, options));
  return {
    push: (chunk) => reader.push(chunk),
    end() {
      reader.end();
      return reply.result();
    },
  };
}

function readReply(reader: Reader, reply: Reply, dialect: Dialect, options: DialectOptions): Parsing {
  const { thinkTag, alsoAccept = [] } = options;
  if (dialect === 'thought_action') return readThoughtAction(reader, reply, thinkTag);
  const blocks = [dialect, ...alsoAccept].map((each) => BLOCKS[each]);
  const answerTags = dialect === 'seed_tool_call' ? [] : ['<answer>', '<|FCResponseBegin|>'];
  return readTaggedReply(reader, reply, { blocks, answerTags, thinkTag });
}

export function parseCodeContent(content: string): ParsedReply {
  return parseWhole('code_env', content);
}

export function parseMcpContent(content: string): ParsedReply {
  return parseWhole('mcp_env', content);
}

export function parseComputerContent(content: string): ParsedReply {
  return parseWhole('computer_env', content);
}

function parseWhole(dialect: Dialect, content: string): ParsedReply {
  const parser = createDialectParser(dialect);
  parser.push(content);
  return parser.end();
}
