import type { Entry } from '../../src/chat/entry';
import type { TranscriptPage, TranscriptRecord } from '../../src/store/transcript-record';

export interface Row {
  n: number;
  entry: Entry;
}

/** The end of a transcript, as far back as it has been read. */
export interface History {
  rows: Row[];
  earlier: number | undefined;
  /** How many rows were put before those of the snapshot. */
  prepended: number;
}

export function historyOf(page: TranscriptPage<Entry>): History {
  return { rows: page.entries, earlier: page.earlier, prepended: 0 };
}

/** Rows that no record names stay the same objects, so they are not drawn again. */
export function withRecords(history: History, records: TranscriptRecord<Entry>[]): History {
  const rows = [...history.rows];
  for (const record of records) {
    if ('add' in record) {
      if (record.n > (rows.at(-1)?.n ?? -1)) rows.push({ n: record.n, entry: record.add });
      continue;
    }
    const index = rows.findLastIndex(({ n }) => n <= record.n);
    const row = rows[index];
    if (row?.n !== record.n) continue;
    const fields = 'set' in record ? record.set : { text: row.entry.text + record.append };
    rows[index] = { n: row.n, entry: Object.assign({}, row.entry, fields) };
  }
  return { ...history, rows };
}

/** A page that was asked for twice, or before a new snapshot, no longer joins on and is dropped. */
export function withEarlier(history: History, before: number, page: TranscriptPage<Entry>): History {
  if (before !== history.earlier) return history;
  return {
    rows: [...page.entries, ...history.rows],
    earlier: page.earlier,
    prepended: history.prepended + page.entries.length,
  };
}
