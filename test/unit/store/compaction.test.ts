import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import fc from 'fast-check';
import { Journal } from '../../../src/store/journal';
import { filesIn, listFold, reopen, upTo } from '../../support/journal';
import { scratchDir } from '../../support/scratch';

function newStore() {
  const folder = scratchDir();
  return {
    folder,
    file: path.join(folder, 'journal.jsonl'),
    past: (name: string) => path.join(folder, 'history', name),
  };
}

/** Thirty events in several files, and a snapshot of all but the last file. */
async function compacted() {
  const store = newStore();
  await reopen(store.file, upTo(30), 200);
  await reopen(store.file);
  return store;
}

describe('a compacted journal', () => {
  it('replays only what came after its snapshot, and keeps every line for zcat', async () => {
    const { file, past } = await compacted();
    const { state, replayed, damage } = await reopen(file);
    assert.deepEqual([state, damage], [upTo(30), undefined]);
    assert.ok(replayed <= 6, `${replayed} were replayed`);
    const packed = fs.readdirSync(past('')).filter((name) => name.endsWith('.gz'));
    const text = packed.map((name) => zlib.gunzipSync(fs.readFileSync(past(name)))).join('') + fs.readFileSync(file);
    assert.deepEqual(
      [...text.matchAll(/"n":(\d+)/g)].map(([, n]) => Number(n)),
      upTo(30),
    );
  });

  const mishaps: Record<string, (file: string) => void> = {
    missing: (file) => fs.rmSync(file),
    empty: (file) => fs.truncateSync(file),
    'cut short': (file) => fs.truncateSync(file, 60),
    'wrong in one byte': (file) =>
      fs.writeFileSync(
        file,
        fs.readFileSync(file).map((byte, at, all) => (at === all.length - 40 ? byte ^ 2 : byte)),
      ),
  };
  for (const [what, spoil] of Object.entries(mishaps)) {
    it(`loses nothing when its snapshot is ${what}, and makes another`, async () => {
      const { file, past } = await compacted();
      spoil(past('snapshot.bin'));
      assert.deepEqual(await reopen(file), { state: upTo(30), replayed: 30, damage: undefined });
      assert.ok((await reopen(file)).replayed <= 6);
    });
  }

  it('keeps a damaged line in its history, and says where', async () => {
    const { file, past } = newStore();
    await reopen(file, [0]);
    fs.appendFileSync(file, Buffer.from('{"at":1,"numb\0\xff', 'latin1'));
    const before = fs.readFileSync(file);
    await reopen(file, [1, 2], 10);
    assert.deepEqual(zlib.gunzipSync(fs.readFileSync(past('000001.jsonl.gz'))).subarray(0, before.length), before);
    const { state, damage } = await reopen(file);
    assert.deepEqual(state, [0, 1, 2]);
    assert.match(damage, /000001.jsonl.gz is damaged at line 3\./);
  });

  it('loses only one block to a bad byte in a packed file, and is whole again once that is restored', async () => {
    const { file, past } = newStore();
    await reopen(file, upTo(40), 350_000, 'x'.repeat(10_000));
    const whole = fs.readFileSync(past('000001.jsonl.gz'));
    const secondBlock = whole.indexOf(whole.subarray(0, 8), 1);
    for (const at of [secondBlock, secondBlock + 30]) {
      fs.writeFileSync(
        past('000001.jsonl.gz'),
        whole.map((byte, index) => (index === at ? ~byte : byte)),
      );
      const { state, damage } = await reopen(file);
      assert.ok(state.length >= 26 && state.length < 40, `${state.length} were read`);
      assert.match(damage, /000001.jsonl.gz is damaged or missing/);
    }
    fs.writeFileSync(past('000001.jsonl.gz'), whole);
    assert.deepEqual((await reopen(file)).state, upTo(40));
  });

  it('says so when its history was removed, and goes on', async () => {
    const { file, past } = await compacted();
    fs.rmSync(past(''), { recursive: true });
    assert.match((await reopen(file, [98, 99], 10)).damage, /000001.jsonl.gz is damaged or missing/);
    assert.deepEqual((await reopen(file)).state.slice(-3), [29, 98, 99]);
  });

  it('goes on with a file that cannot be packed', async () => {
    const { file, past } = newStore();
    fs.mkdirSync(past('draft.gz'), { recursive: true });
    await reopen(file, upTo(12), 100);
    assert.ok(fs.existsSync(past('000001.jsonl')));
    assert.deepEqual((await reopen(file)).state, upTo(12));
  });

  it('replays a state that a snapshot would change', async () => {
    class Tally {
      count = 0;
    }
    const { file } = newStore();
    await reopen(file, upTo(12), 100);
    for (let start = 0; start < 2; start++) {
      const journal = await Journal.open(file);
      const { state } = journal.ledger({
        ...listFold(),
        initial: () => new Tally(),
        apply: (tally) => void tally.count++,
      });
      await journal.close();
      assert.deepEqual(state, Object.assign(new Tally(), { count: 12 }));
    }
  });

  it('refuses a newer format in the journal or in its history, and touches no file', async () => {
    for (const name of ['journal.jsonl', 'history/000099.jsonl']) {
      const { folder, file } = await compacted();
      fs.writeFileSync(path.join(folder, name), '\uFEFF{"format":99}\r\n{"torn');
      const before = filesIn(folder);
      await assert.rejects(Journal.open(file), /newer Cadre \(format 99\)/);
      assert.deepEqual(filesIn(folder), before);
    }
  });

  it('gives every part all its events, whichever parts each start folds and whenever it compacts', async () => {
    const part = fc.constantFrom('a', 'b', 'c');
    const start = fc.record({
      uses: fc.array(part, { maxLength: 6 }),
      compactAt: fc.nat(150),
      snapshotIsLost: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(start, { minLength: 3, maxLength: 6 }), async (starts) => {
        const { file, past } = newStore();
        const expected = { a: [], b: [], c: [] };
        for (const { uses, compactAt, snapshotIsLost } of starts) {
          if (snapshotIsLost) fs.rmSync(past('snapshot.bin'), { force: true });
          const journal = await Journal.open(file, compactAt);
          const ledgers = {};
          for (const name of uses) {
            ledgers[name] ??= journal.ledger(listFold(name));
            assert.deepEqual(ledgers[name].state, expected[name]);
            await ledgers[name].record({ n: expected[name].push(expected[name].length) - 1 });
          }
          await journal.close();
          assert.equal(journal.damage, undefined);
        }
      }),
      { seed: 3, numRuns: 20 },
    );
  });
});

describe('the reader of the journal', () => {
  it('gives every line that damage did not touch, in order, and deletes no byte', async () => {
    const harm = fc.record({ at: fc.nat(), length: fc.nat(40), bytes: fc.uint8Array({ maxLength: 8 }) });
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.string({ unit: 'binary' }), { minLength: 1 }),
        fc.array(harm, { maxLength: 3 }),
        async (texts, harms) => {
          const lines = texts.map((text, n) => `\n${JSON.stringify({ at: 1, numbers: { n, text } })}\n`);
          let bytes = Buffer.from(lines.join('').replaceAll('\n\n', '\n'));
          for (const { at, length, bytes: noise } of harms) {
            const start = at % (bytes.length + 1);
            bytes = Buffer.concat([bytes.subarray(0, start), noise, bytes.subarray(start + length)]);
          }
          const { file } = newStore();
          fs.writeFileSync(file, Buffer.concat([Buffer.from('{"format":1}'), bytes]));
          const before = fs.readFileSync(file);
          await reopen(file, [-1]);
          const { state, damage } = await reopen(file);
          const untouched = upTo(texts.length).filter((n) => bytes.includes(lines[n]));
          assert.deepEqual(
            state.filter((n) => n < 0 || untouched.includes(n)),
            [...untouched, -1],
          );
          assert.deepEqual(fs.readFileSync(file).subarray(0, before.length), before);
          if (harms.length === 0) assert.equal(damage, undefined);
        },
      ),
      { seed: 3, numRuns: 150 },
    );
  });

  it('reports each line that is no event of its part', async () => {
    const { file } = newStore();
    const lines = [
      '{"format":1}',
      '[]',
      '{"at":1}',
      '{"numbers":{"n":1}}',
      '{"at":1,"numbers":{"n":"x"}}',
      '{"at":1,"numbers":{"n":2}}',
    ];
    fs.writeFileSync(file, lines.join('\r\n'));
    const { state, damage } = await reopen(file);
    assert.deepEqual(state, [2]);
    assert.match(damage, /damaged at 4 lines, from line 2\./);
  });
});
