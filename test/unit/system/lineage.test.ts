import assert from 'node:assert/strict';
import { trace, type Lineage } from '../../../src/system/guard/lineage';
import { parsePs, type ProcessEntry } from '../../../src/system/guard/process-table';

describe('tracing a process tree', () => {
  const exited: Lineage = {
    tag: 'ab',
    root: { pid: 10, running: false },
    members: new Map([[11, 1]]),
    sessions: new Set([10]),
  };
  const entry = (pid: number, rest: Partial<ProcessEntry>) => ({
    pid,
    parent: 1,
    session: pid,
    started: 1,
    tags: [],
    ...rest,
  });
  const members = (...table: ProcessEntry[]) => [...trace(exited, table).members.keys()].sort();

  it('follows tags, parents, sessions and what it saw before', () => {
    const table = [
      entry(15, { session: 14 }),
      entry(14, { parent: 13 }),
      entry(13, { tags: ['outer', 'ab'] }),
      entry(12, { session: 10 }),
      entry(11, {}),
      entry(16, { tags: ['cd'] }),
    ];
    assert.deepEqual(members(...table), [11, 12, 13, 14, 15]);
  });

  it('leaves out strangers that were given the pids of ended members', () => {
    assert.deepEqual(members(entry(10, { started: 9 }), entry(11, { started: 9 }), entry(12, { session: 10 })), []);
  });

  it('does not take in the rest of a session that a stranger leads', () => {
    assert.deepEqual(
      members(entry(20, {}), entry(21, { session: 20, tags: ['ab'] }), entry(22, { session: 20 })),
      [21],
    );
  });

  it('reads the listing of ps, less its zombies', () => {
    const listing = [
      '  501     1   500 Ss   Tue Jan  2 03:04:05 2024 /bin/sleep 9 HOME=/a CADRE_TREES=ab,cd LANG=C',
      '  502   501   500 Z+   Tue Jan  2 03:04:06 2024 <defunct>',
    ].join('\n');
    const started = Date.UTC(2024, 0, 2, 3, 4, 5);
    assert.deepEqual(parsePs(listing), [{ pid: 501, parent: 1, session: 500, started, tags: ['ab', 'cd'] }]);
  });
});
