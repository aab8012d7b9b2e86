import assert from 'node:assert/strict';
import { asItLooks } from '../../../src/builtin/plugins/code/screen';

describe('output as it looks', () => {
  const cases: [name: string, written: string, seen: string][] = [
    ['plain text', '\n\ta 🍵\r\n\nb \n\n', '\n\ta 🍵\r\n\nb \n\n'],
    ['colours and links', '\x1b[1;32mok\x1b[0m \x1b]8;;file:///a\x07a\x1b]8;;\x07', 'ok a'],
    ["npm's spinner", '⠙\x1b[1G\x1b[0K⠹\x1b[1G\x1b[0Kadded\n⠙\x1b[1G\x1b[0K', 'added\n'],
    ['a progress bar', ' 10% of 3\r100%\r', '100% of 3'],
    ['an erased line', 'working hard\x1b[2K\rdone\nwaiting\r\x1b[K', 'done\n'],
    ['backspaces', 'wait |\b/\b-\bok', 'wait ok'],
    ['a block that is drawn again', 'top\na 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\n', 'top\na 2\nb 2\n'],
    ['a block that is erased by lines', 'top\na\nb\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gend\n', 'top\nend\n'],
    ['a block that is erased at once', 'top\na\nb\n\x1b[2F\x1b[Jend', 'top\nend'],
    ['a cleared screen', 'before\n\x1b[H\x1b[2Jafter', 'before\nafter'],
    ['moves past the edges', 'a\x1b[9A\x1b[9Db\x1b[999999999B\x1b[999999999Cc', `b${' '.repeat(499)}c`],
  ];
  for (const [name, written, seen] of cases) it(`reads ${name}`, () => assert.equal(asItLooks(written), seen));
});
