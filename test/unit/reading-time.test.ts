import assert from 'node:assert/strict';
import { onceRead, READING_MS, RowMoves } from '../../src/vscode/reading-time';

describe("consent in VS Code's own lists and dialogs", () => {
  /** Each reply is given that long after its question. */
  function outcomeOf(...replies: [ms: number, answer: string | undefined][]) {
    let time = 0;
    const ask = () => {
      const [ms, answer] = replies.shift();
      time += ms;
      return Promise.resolve(answer);
    };
    return onceRead(ask, () => time);
  }

  it('is asked for again for as long as a key is held, and then taken', async () => {
    const held = Array.from({ length: 100 }, (): [number, string] => [30, 'first']);
    assert.equal(await outcomeOf([660, 'first'], ...held, [READING_MS, 'second']), 'second');
  });

  it('can be refused at once', async () => {
    assert.equal(await outcomeOf([0, undefined]), undefined);
  });

  it('is doubted for a row that has just moved, and not for those above it or for a new one', () => {
    let time = 0;
    const moves = new RowMoves(() => time);
    const rows = (...ids: string[]) => ids.map((id) => ({ id, status: 'pending' }));
    const doubted = () => [...'abcd'].filter((id) => moves.hasJustMoved(id));
    moves.update(rows('a', 'b', 'c'));
    moves.update(rows('a', 'b', 'c', 'd'));
    assert.deepEqual(doubted(), []);
    moves.update(rows('a', 'c', 'd'));
    assert.deepEqual(doubted(), ['c', 'd']);
    time += READING_MS;
    moves.update(rows('a', 'c', 'd'));
    assert.deepEqual(doubted(), []);
    moves.update([...rows('a'), { id: 'c', status: 'verifying' }, ...rows('d')]);
    assert.deepEqual(doubted(), ['d']);
  });
});
