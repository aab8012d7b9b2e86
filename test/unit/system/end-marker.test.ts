import assert from 'node:assert/strict';
import { EndMarker } from '../../../src/system/terminal/end-marker';

describe("a terminal's end marker", () => {
  it('is found and removed however the stream is cut', () => {
    for (let size = 1; size <= 60; size++) {
      let seen = '';
      const codes: number[] = [];
      const marker = new EndMarker(
        (data) => (seen += data),
        (code) => codes.push(code),
      );
      const nonce = marker.wrap({ command: 'true', args: [], cwd: '/', env: {} }).args[2];
      const stream = `\x1b[1mbold\x1b\x1b]7777;${nonce};042\x07later\x1b`;
      for (let at = 0; at < stream.length; at += size) marker.push(stream.slice(at, at + size));
      assert.deepEqual([seen, codes], ['\x1b[1mbold\x1blater\x1b', [42]]);
    }
  });
});
