import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Journal } from '../../../src/store/journal';
import { header } from '../../../src/store/journal-lines';
import { stateDirOf } from '../../../src/store/layout';
import { readSnapshot } from '../../../src/store/snapshot';
import { closeHosts, host } from '../../support/host';
import { filesIn, listFold } from '../../support/journal';
import { FIXTURES, restoreFixture, type Reading } from '../../support/stored-fixture';
import { statusesOf } from '../../support/teams';
import { createWorkspace } from '../../support/workspace';

/** `actual` without the fields that `earlier` lacks, which a later version may add. */
function asKnownTo(earlier, actual) {
  if (Array.isArray(earlier) && Array.isArray(actual))
    return actual.map((item, index) => asKnownTo(earlier[index], item));
  if (!(earlier instanceof Object && actual instanceof Object)) return actual;
  return Object.fromEntries(Object.keys(earlier).map((key) => [key, asKnownTo(earlier[key], actual[key])]));
}

async function readsAsBefore(cadre, readings: Reading[]) {
  assert.deepEqual(cadre.mirror.problems, []);
  for (const { operation, input, result } of readings) {
    const now = await cadre.call(operation, input);
    // Opening the state ends the run that the kill cut off, which is one more result.
    if (operation === 'list_happenings') now.results = now.results.filter(({ name }) => name !== 'interrupted');
    assert.deepEqual(asKnownTo(result, now), result, operation);
  }
}

for (const version of fs.readdirSync(FIXTURES)) {
  describe(`the state that Cadre ${version} stored`, () => {
    afterEach(closeHosts);

    function restored() {
      const workspace = createWorkspace({ landing: { isolation: 'worktree', verify: 'test -e README' } });
      const readings = restoreFixture(path.join(FIXTURES, version), workspace);
      workspace.commit();
      return { workspace, readings, state: stateDirOf(workspace.home, workspace.folder) };
    }

    it('opens whole, and its unfinished work goes on', async () => {
      const { workspace, readings } = restored();
      const cadre = await host(workspace);
      await readsAsBefore(cadre, readings);
      assert.equal(cadre.connection.controller.settings.trusted, true);

      const { changes } = await cadre.call('list_changes', { all: true });
      assert.deepEqual(
        changes.slice(0, 2).map(({ agent, status }) => [agent, status]),
        [
          ['landed', 'landed'],
          ['pending', 'pending'],
        ],
      );
      assert.match(JSON.stringify(await cadre.call('get_change', { change: 'pending' })), /Is one letter enough/);
      assert.ok((await cadre.call('land_change', { change: 'pending' })).landed);
      assert.deepEqual(['a.txt', 'b.txt', 'c.txt'].map(workspace.read), ['a\n', 'b\n', 'fine\n']);

      workspace.write('go', '');
      const { run_id } = await cadre.call('resume_run', {});
      assert.deepEqual(statusesOf(await cadre.call('await_run', { run_id })), { a: 'completed', b: 'completed' });
      assert.equal(workspace.has('first-ran'), false);

      await cadre.call('resume_agent', { name: 'cut-off' });
      await cadre.settle();
      assert.match(workspace.prompts('cut-off').join(), /Take long.*An unread mail/s);
    });

    it('opens the same once it is compacted, from its history and then from a snapshot of every part', async () => {
      const { workspace, readings, state } = restored();
      const journal = await Journal.open(path.join(state, 'journal.jsonl'), 0);
      await journal.ledger(listFold()).record({ n: 0 });
      await journal.close();
      for (let start = 0; start < 2; start++) {
        await readsAsBefore(await host(workspace), readings);
        await closeHosts();
        const { parts } = await readSnapshot(path.join(state, 'history', 'snapshot.bin'));
        assert.deepEqual(
          [...parts].filter(([, { frozen }]) => !frozen).map(([name]) => name),
          [],
        );
      }
    });

    it('is marked with the current format before the first new event, so that a version with an older format refuses it', async () => {
      const { workspace, state } = restored();
      const file = path.join(state, 'journal.jsonl');
      const before = fs.readFileSync(file, 'utf8');
      await host(workspace).then((cadre) => cadre.call('trust_folder', {}));
      const mark = header(0);
      assert.ok(fs.readFileSync(file, 'utf8').startsWith(`${before}${before.startsWith(mark) ? '' : mark}{"at"`));
    });

    it("is refused, untouched, once a newer version has written to a run's journal", async () => {
      const { workspace, state } = restored();
      for (const id of fs.readdirSync(path.join(state, 'runs')))
        fs.appendFileSync(path.join(state, 'runs', id, 'journal.jsonl'), '{"format":99}\n');
      const before = filesIn(path.join(state, 'runs'));
      await assert.rejects(host(workspace), /newer Cadre \(format 99\)/);
      assert.deepEqual(filesIn(path.join(state, 'runs')), before);
    });
  });
}
