import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { z } from 'zod';
import { Journal } from '../../src/store/journal';
import { Transcript } from '../../src/store/transcript';
import { scratchDir } from '../support/scratch';

const numbers = {
  name: 'numbers',
  event: z.object({ n: z.int() }),
  initial: () => [],
  apply: (all, { n }) => void all.push(n),
};
const newFile = () => path.join(scratchDir(), 'file.jsonl');
const transcriptAt = (file: string) => new Transcript(file, (error) => assert.fail(String(error)));

describe('the journal', () => {
  it('has an event on disk by the time it is acknowledged', async () => {
    const file = newFile();
    const journal = await Journal.open(file);
    const ledger = journal.ledger(numbers);
    await Promise.all(
      [1, 2, 3].map((n) =>
        ledger.record({ n }).then(() => assert.match(fs.readFileSync(file, 'utf8'), new RegExp(`"n":${n}`))),
      ),
    );
    await journal.close();
  });

  it('keeps every whole record and takes new ones, wherever the file is cut', async () => {
    const file = newFile();
    const journal = await Journal.open(file);
    const ledger = journal.ledger(numbers);
    for (const n of [1, 2]) await ledger.record({ n });
    await journal.close();
    const whole = fs.readFileSync(file, 'utf8');
    for (let length = 0; length <= whole.length; length += 3) {
      const cut = whole.slice(0, length);
      fs.writeFileSync(file, cut);
      const torn = await Journal.open(file);
      await torn.ledger(numbers).record({ n: 9 });
      await torn.close();
      const expected = [1, 2].filter((n) => cut.includes(`{"n":${n}}}`));
      assert.deepEqual((await Journal.open(file)).ledger(numbers).state, [...expected, 9]);
    }
  });
});

describe('a transcript', () => {
  it('reads back by pages as it was written, across restarts', () => {
    const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('line\n日本'.repeat(9000)));
    const step = fc.record({ kind: fc.constantFrom('add', 'add', 'append', 'set', 'restart'), target: fc.nat(), text });
    fc.assert(
      fc.property(fc.array(step, { maxLength: 30, size: 'max' }), fc.integer({ min: 1, max: 5 }), (steps, limit) => {
        const file = newFile();
        let transcript = transcriptAt(file);
        const expected = [];
        for (const { kind, target, text } of steps) {
          const n = target % expected.length;
          if (kind === 'restart') {
            transcript.flush();
            transcript = transcriptAt(file);
          } else if (kind === 'add' || expected.length === 0) {
            assert.equal(transcript.add({ text }), expected.push(text) - 1);
          } else if (kind === 'append') {
            transcript.append(n, text);
            expected[n] += text;
          } else {
            transcript.set(n, { text });
            expected[n] = text;
          }
        }
        const read = [];
        for (let page = transcript.page(limit); page; page = page.earlier && transcript.page(limit, page.earlier)) {
          read.unshift(...page.entries.map(({ entry }) => entry.text));
        }
        assert.deepEqual(read, expected);
      }),
      { seed: 7, numRuns: 60 },
    );
  });

  it('loses only the entries whose lines are damaged', () => {
    const file = newFile();
    fs.writeFileSync(
      file,
      '{"n":0,"add":{"text":"a"}}\n{"n":1,"add":{"te\0\0\n{"n":2,"add":{"text":"c"}}\n{"n":3,"add":{"text":"to',
    );
    const transcript = transcriptAt(file);
    transcript.add({ text: 'd' });
    assert.deepEqual(
      transcript.page(10).entries.map(({ entry }) => entry.text),
      ['a', 'c', 'd'],
    );
  });
});
