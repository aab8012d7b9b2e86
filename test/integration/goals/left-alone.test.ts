import assert from 'node:assert/strict';
import { endCommands } from '../../support/cli';
import { HOUR, MINUTE, TestClock } from '../../support/clock';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { isRunning } from '../../support/processes';
import { createRepository } from '../../support/repository';

describe('work that is left alone', () => {
  afterEach(closeHosts);
  afterEach(endCommands);

  it("tries a worker's silent turn again in a new process after 30 waking minutes, and its parent hears only of the end", async () => {
    const [repository, clock] = [createRepository(), new TestClock()];
    repository.script({
      'Go.': [spawn('w', 'Job of w.')],
      'Job of w.': [{ write: 'early', text: '' }, { waitFor: 'ever' }],
    });
    const cadre = await hostRepository(repository, { clock });
    await cadre.say('Go.');
    const { pid } = await repository.waiting('w', 'ever');
    repository.script({ 'Job of w.': [{ say: 'Done now.' }] });
    clock.jump(HOUR);
    await clock.advance(29 * MINUTE);
    assert.deepEqual([(await cadre.becomes('w', 'stuck')).busy, isRunning(pid)], [true, true]);
    await clock.advance(2 * MINUTE);
    await cadre.reaches('w', 'pending');
    await cadre.settle();
    const again = repository.log('w').findLast(({ prompt }) => prompt);
    assert.notEqual(again.pid, pid);
    assert.match(again.preface, /no sign of life/);
    assert.match(repository.prompts('ea').slice(1).join(), /^\[Report from w\]\nDone now\./);
  });
});
