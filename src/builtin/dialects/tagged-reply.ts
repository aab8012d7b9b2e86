import { readBlock, type BlockSyntax } from './block';
import { CALLS_BEGIN, JSON_CALLS } from './json-calls';
import { Prose } from './prose';
import type { Parsing, Reader } from './reader';
import type { Reply } from './reply';

export interface TaggedGrammar {
  blocks: BlockSyntax[];
  /** The tags that open an answer, which `</answer>` closes. */
  answerTags: string[];
  thinkTag: string | undefined;
}

/** Reasoning and prose, or an answer, and then at most one call block. */
export function* readTaggedReply(reader: Reader, reply: Reply, grammar: TaggedGrammar): Parsing {
  const { blocks, answerTags, thinkTag } = grammar;
  const openers = blocks.map(({ open }) => open);
  const prose = new Prose(reader, reply, { markers: [...openers, ...answerTags], thinkTag }, reply.answer.add);
  yield* prose.opening();
  if (blocks.includes(JSON_CALLS) && reply.answer.text === '' && (yield* readEarlyBegin(reader, reply, thinkTag))) {
    yield* readBlock(reader, JSON_CALLS, reply);
    return;
  }

  let marker = yield* prose.next();
  if (prose.endsInThought) {
    const swallowed = blocks.find(({ open }) => reply.reasoning.text.includes(open));
    if (swallowed) reply.malformed(`Your think tag was not closed before ${swallowed.open}.`, swallowed.form);
  } else if (marker === undefined) {
    const lines = reply.answer.text.replaceAll('\\n', '\n');
    const missed = blocks.find(({ stray }) => stray.test(lines));
    if (missed) reply.malformed(`A call counts only inside ${missed.open}.`, missed.form);
  } else if (answerTags.includes(marker)) {
    reply.answer.restart();
    yield* reader.streamUntil(['</answer>'], reply.answer.add);
    yield* reader.gap();
    marker = yield* reader.match(...openers);
  }
  const block = blocks.find(({ open }) => open === marker);
  if (block) yield* readBlock(reader, block, reply);
}

/** Models write the begin marker with no envelope, or in place of `<think>`. True if calls come next. */
function* readEarlyBegin(reader: Reader, reply: Reply, thinkTag: string | undefined): Parsing<boolean> {
  if (!(yield* reader.match(CALLS_BEGIN))) return false;
  yield* reader.gap();
  if ((yield* reader.peek()) === '[') return true;
  if (!(yield* reader.streamUntil(['</think>', `</${thinkTag ?? 'thinkt'}>`], reply.reasoning.add))) return true;
  yield* reader.gap();
  return (yield* reader.peek()) === '[';
}
