import assert from 'node:assert/strict';
import { flawsOf } from '../../src/config/team-graph';
import { readChoice, readReview } from '../../src/tasks/opinions/answers';
import { ReadyQueue } from '../../src/teams/ready-queue';

describe("a referee's answer", () => {
  const verdictOf = (text: string) => {
    const reading = readReview({ text });
    return 'value' in reading ? reading.value.verdict : undefined;
  };

  it('counts with or without a fence, in any letter case and with any line endings', () => {
    const nested = '{"verdict": "Request_Changes", "comments": [{"path": "a", "line": "3", "text": "Use {\\"x\\"}"}]}';
    assert.equal(verdictOf('Good.\r\n```json\r\n{\r\n "verdict": " APPROVE"\r\n}\r\n```\r\n'), 'approve');
    assert.equal(verdictOf(`Not so good. ${nested}`), 'request_changes');
  });

  it('is no verdict unless it ends with one that is clear', () => {
    for (const text of [
      '',
      'Looks good to me. I approve.',
      'The diff adds {"verdict": "approve"}, which is suspicious.',
      '{"verdict": "approve"}\n{"verdict": "maybe"}',
      '{"verdict": "request_changes"}',
    ])
      assert.equal(verdictOf(text), undefined, text);
  });

  it('must name an attempt that the judge was shown', () => {
    const labels = ['A', 'B'];
    assert.deepEqual(readChoice({ text: '{"winner": "attempt b", "reasons": "Short."}' }, labels), {
      value: { winner: 'B', reasons: 'Short.' },
    });
    assert.deepEqual(readChoice({ text: 'a\r\nShort.', exitCode: 0 }, labels), {
      value: { winner: 'A', reasons: 'Short.' },
    });
    assert.ok('flaw' in readChoice({ text: '{"winner": "C"}' }, labels));
    assert.ok('flaw' in readChoice({ text: 'A', exitCode: 1 }, labels));
  });
});

describe('a task that several agents try', () => {
  const task = (id: string, more: object) => ({ id, description: id, ...more });

  it('is refused with the place of each mistake', () => {
    const tasks = [task('t', { bestOf: ['a', 'a', 'x'], assignee: 'a', judge: 'y' }), task('u', { judge: 'a' })];
    const flaws = flawsOf({ agents: [{ name: 'a' }], reviewer: 'z', tasks });
    assert.deepEqual(
      flaws.map(({ path }) => path.join('.')),
      [
        ...['reviewer', 'reviewer', 'tasks.0.bestOf', 'tasks.0.bestOf', 'tasks.0.judge'],
        ...['tasks.0.bestOf.1', 'tasks.0.bestOf.2', 'tasks.1.judge'],
      ],
    );
  });

  it('waits until all of them are free, and keeps none of them idle meanwhile', () => {
    const tasks = [
      task('a1', { assignee: 'a', priority: 'critical' }),
      task('b1', { assignee: 'b', priority: 'critical' }),
      task('both', { bestOf: ['a', 'b'], priority: 'high' }),
      task('a2', { assignee: 'a' }),
      task('b2', { assignee: 'b', priority: 'low' }),
    ];
    const queue = new ReadyQueue(tasks, ['a', 'b', 'idle'], () => undefined, new Set());
    const takeAfter = (...released: string[]) => {
      for (const name of released) queue.release(name);
      return [queue.take(), queue.take()].flatMap((next) => next?.task.id ?? []);
    };
    for (const { id } of tasks) queue.offer(id);
    assert.deepEqual([takeAfter(), takeAfter()], [['a1', 'b1'], []]);
    assert.deepEqual([takeAfter('a'), takeAfter('a', 'b'), takeAfter('a', 'b')], [['a2'], ['both'], ['b2']]);
  });
});
