import { ACTION_CALLS, ACTION_LABELS, readAction } from './action-calls';
import { readBlock, type BlockSyntax } from './block';
import { Prose } from './prose';
import type { Parsing, Reader } from './reader';
import type { Reply } from './reply';

const THOUGHT_LABELS = ['Thought', 'Reflection', 'Action_Summary'].flatMap((word) => [`${word}:`, `${word}：`]);
const LABELS = [...THOUGHT_LABELS, ...ACTION_LABELS, '<Thought>', '<Output>'];
const SENTENCE_END = /[\n.!?。！？]/;
const FORM = "Thought: WHY\nAction: NAME(KEY='VALUE')";

/** `Thought: …` and then `Action: name(…)`, or one of the variants of that. Text with no label is an answer. */
export function* readThoughtAction(reader: Reader, reply: Reply, thinkTag: string | undefined): Parsing {
  const name = yield* readUpToAction(reader, reply, thinkTag);
  if (name === undefined) return;
  const actions: BlockSyntax = {
    ...ACTION_CALLS,
    close: '</Output>',
    form: FORM,
    entry: () => (reply.calls.length === 0 ? readAction(reader, name) : ACTION_CALLS.entry(reader)),
  };
  yield* readBlock(reader, actions, reply);
}

/** Stops at the parenthesis of the first action, and gives its name. */
function* readUpToAction(reader: Reader, reply: Reply, thinkTag: string | undefined): Parsing<string | undefined> {
  let target = reply.answer;
  // A thought may speak of "the last Action: click(…)", so a label counts only where a sentence could start.
  const position = { atStart: true };
  const prose = new Prose(reader, reply, { markers: LABELS, thinkTag }, (text) => {
    target.add(text);
    const last = text.slice(text.trimEnd().length).includes('\n') ? '\n' : text.trimEnd().at(-1);
    if (last) position.atStart = SENTENCE_END.test(last);
  });
  const { emit } = prose;

  yield* prose.opening();
  let label = yield* reader.match(...LABELS);
  if (!label) {
    const word = yield* reader.before(/\W/);
    if (word && (yield* reader.peek()) === '(') return word;
    emit(word);
  }
  for (label ??= yield* prose.next(); label; label = yield* prose.next()) {
    if (!position.atStart) {
      emit(label);
    } else if (label === '<Thought>') {
      yield* reader.streamUntil(['</Thought>'], reply.reasoning.add);
    } else if (THOUGHT_LABELS.includes(label)) {
      target = reply.reasoning;
      yield* reader.blanks();
    } else if (ACTION_LABELS.includes(label)) {
      const blanks = yield* reader.gap();
      const word = yield* reader.before(/\W/);
      if (word && (yield* reader.peek()) === '(') return word;
      emit(label + blanks + word);
    }
  }
  const isOnlyThought = !prose.endsInThought && reply.answer.text === '' && reply.reasoning.text !== '';
  if (isOnlyThought) reply.malformed('No line starts an action.', FORM);
  return undefined;
}
