import assert from 'node:assert/strict';
import fc from 'fast-check';
import { TextBuffer } from '../../../src/system/text-buffer';

describe('a text that arrives in pieces', () => {
  it('is whole after each piece, however it is cut', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ maxLength: 700, size: 'max' })), (pieces) => {
        const buffer = new TextBuffer();
        let all = '';
        for (const piece of pieces) {
          buffer.add(piece);
          all += piece;
          assert.deepEqual([buffer.text, buffer.length], [all, all.length]);
        }
      }),
    );
  });
});
