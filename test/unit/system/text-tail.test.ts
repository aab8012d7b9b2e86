import assert from 'node:assert/strict';
import fc from 'fast-check';
import { TextTail } from '../../../src/system/text-tail';

describe('the tail of a stream', () => {
  it('is its last characters after each piece, however it is cut', () => {
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 20 }), fc.array(fc.string({ maxLength: 50 })), (limit, pieces) => {
        const tail = new TextTail(limit);
        let all = '';
        for (const piece of pieces) {
          tail.add(piece);
          assert.equal(tail.text, (all += piece).slice(-limit));
        }
      }),
    );
  });
});
