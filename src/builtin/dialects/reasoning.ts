import type { Parsing, Reader } from './reader';
import type { Reply } from './reply';

const SUFFIXED = '<think_';

/**
 * Reads the think blocks that a reply starts with; a think tag further on is only text. False if the reply ends in one.
 */
export function* readReasoning(reader: Reader, reply: Reply, thinkTag: string | undefined): Parsing<boolean> {
  const names = ['think', 'thinkt', ...(thinkTag ? [thinkTag] : [])];
  const openers = names.map((name) => `<${name}>`).filter((opener) => !opener.startsWith(SUFFIXED));
  // Some chat templates write the opening tag themselves, which leaves the model only the closing one.
  const closers = names.map((name) => `</${name}>`);
  for (;;) {
    yield* reader.blanks();
    let opener = yield* reader.match(...openers, ...closers, SUFFIXED);
    if (!opener) return true;
    if (closers.includes(opener)) continue;
    if (opener === SUFFIXED) {
      opener += yield* reader.before(/[\s<>]/);
      if (!(yield* reader.match('>'))) {
        reply.answer.add(opener);
        return true;
      }
      opener += '>';
    }
    if (!(yield* reader.streamUntil([`</${opener.slice(1)}`], reply.reasoning.add))) return false;
    reply.reasoning.add('\n');
  }
}
