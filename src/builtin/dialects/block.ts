import type { Parsing, Reader } from './reader';
import type { DialectCall, Reply } from './reply';

/** What stands at one place of a call block. */
export type Entry =
  /** With a `problem`, the calls are those that came before it. */
  | { kind: 'calls'; calls: DialectCall[]; problem?: string }
  /** Text that is no attempt at a call. */
  | { kind: 'other' };

/** One way of writing calls. */
export interface BlockSyntax {
  open: string;
  close: string;
  /** A template, shown to a model that got it wrong. */
  form: string;
  /** Finds a call that was written with no block around it. */
  stray: RegExp;
  entry(reader: Reader): Parsing<Entry>;
}

export function broken(problem: string): Entry {
  return { kind: 'calls', calls: [], problem };
}

/**
 * Reads the inside of a block. A stop sequence often eats the closing tag, so the block also ends at anything that is
 * not a call: what follows is then a result that the model made up, perhaps with calls that depend on it.
 */
export function* readBlock(reader: Reader, syntax: BlockSyntax, reply: Reply): Parsing {
  let end = reader.offset;
  for (;;) {
    yield* reader.gap();
    if (yield* reader.match(syntax.close)) {
      end = reader.offset;
      break;
    }
    const entry = yield* syntax.entry(reader);
    if (entry.kind === 'other') break;
    for (const call of entry.calls) reply.calls.push(call);
    if (entry.problem) {
      reply.malformed(entry.problem, syntax.form);
      return;
    }
    end = reader.offset;
  }
  if (reply.calls.length > 0) reply.blockEnded(end);
  else reply.malformed(`No call follows ${syntax.open}.`, syntax.form);
}
