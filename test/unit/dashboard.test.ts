import assert from 'node:assert/strict';
import { LastLook } from '../../src/vscode/dashboard/last-look';
import type { Card } from '../../src/vscode/dashboard/protocol';
import { TIMINGS } from '../../src/vscode/overview/timings';
import { inOrder, ranked } from '../../webview-ui/dashboard/ranking';

describe("the order of the dashboard's cards", () => {
  const states: Partial<Card>[] = [
    { killed: true, health: 'error' },
    { health: 'parked' },
    { busy: true, health: 'running' },
    { busy: true, health: 'running', quietSince: 1 },
    { needsYou: true, health: 'stuck' },
    { needsYou: true, asks: true, health: 'waiting' },
  ];
  const base = { name: 'w', title: 'w', ea: 0, workdir: '/', spend: {}, health: 'idle', used: true } as const;
  const flags = { asks: false, needsYou: false, busy: false, killed: false, delegating: false, signingIn: false };
  const cards = states.map((state, key): Card => ({
    ...base,
    ...flags,
    inTerminal: false,
    hasTerminal: false,
    key,
    ...state,
  }));

  it('is by need of attention', () => assert.deepEqual(ranked(cards), [5, 4, 3, 2, 1, 0]));

  it('leaves a pinned card in its place', () =>
    assert.deepEqual(ranked(cards, [0, 1, 2, 3, 4, 5], 1), [5, 1, 4, 3, 2, 0]));

  it('puts newcomers last until the next ranking', () => {
    assert.deepEqual(
      inOrder(cards, [4, 9, 2]).map(({ key }) => key),
      [4, 2, 0, 1, 3, 5],
    );
  });
});

describe('when the user last looked', () => {
  function returningAfter(ms: number) {
    const left = Date.now() - ms;
    const state = { keys: () => [], get: () => ({ since: 5, left }), update: () => Promise.resolve() };
    const look = new LastLook(state, 'folder', 0);
    look.setLooking(true);
    return { left, since: look.since };
  }

  it('is when they left, after an absence', () => {
    const { left, since } = returningAfter(3_600_000);
    assert.equal(since, left);
  });

  it('is unchanged by a glance elsewhere', () => assert.equal(returningAfter(0).since, 5));
});

describe('saying when an event fires', () => {
  const now = new Date(2030, 0, 31, 15, 0);
  const [delay, at, daily, every, cron] = TIMINGS.map((timing) => (text: string) => timing.parse(text, now));

  it('takes spans with units', () => {
    assert.deepEqual([delay('1h 30m'), every('2 Days')], [{ delay_seconds: 5400 }, { recurring_seconds: 172_800 }]);
    for (const text of ['10', '0s', '5 months', '-5m', 'soon']) assert.equal(delay(text), undefined, text);
  });

  it('takes a time of day to mean the next one, and refuses dates that are past or do not exist', () => {
    assert.deepEqual(at('14:30'), { at: new Date(2030, 1, 1, 14, 30).toISOString() });
    assert.deepEqual(at('2030-03-01 9:05'), { at: new Date(2030, 2, 1, 9, 5).toISOString() });
    for (const text of ['2030-01-31 14:00', '2030-02-30 09:00', '2030-13-01 09:00', '24:00'])
      assert.equal(at(text), undefined, text);
  });

  it('turns a time for every day into a cron pattern', () => {
    assert.deepEqual([daily('02:05'), daily('24:00')], [{ cron: '5 2 * * *' }, undefined]);
  });

  it('takes a cron pattern that will fire', () => {
    assert.deepEqual(cron('0 9 * * 1-5'), { cron: '0 9 * * 1-5' });
    for (const text of ['daily', '61 * * * *', '0 0 30 2 *', '12:30']) assert.equal(cron(text), undefined, text);
  });
});
