// Records numbers in the journal that it is given, compacting at almost every one, and prints each that is acknowledged.
import fs from 'node:fs';
import { Journal } from '../../src/store/journal';
import { listFold } from '../support/journal';

void Journal.open(process.argv[2], 100).then(async (journal) => {
  const ledger = journal.ledger(listFold());
  for (let n = ledger.state.length; ; n++) {
    await ledger.record({ n });
    fs.writeSync(1, `${n}\n`);
  }
});
