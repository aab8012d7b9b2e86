import assert from 'node:assert/strict';
import type { RunHead, TaskView } from '../../../src/teams/view';
import { showRun } from '../../../webview-ui/run/standing';
import { captionOf, spokenName } from '../../../webview-ui/run/tasks/task-facts';

function shown(phase: RunHead['phase'], ...tasks: Partial<TaskView>[]) {
  const run = { phase, members: [], tasks: { total: 9, completed: 9, failed: 9 } } as RunHead;
  const views = tasks.map((task, index) => ({ id: `t${index}`, attempts: [], preview: '', ...task }) as TaskView);
  const { run: head, tasks: byId } = showRun(run, new Map(views.map((view) => [view.id, view])), []);
  return { counts: head.tasks, tasks: [...byId.values()] };
}

describe('the state of the run view', () => {
  it('counts in the header what the graph shows, and a held task is not completed in either', () => {
    const landing = { status: 'stopped', held: 'It ran out of tokens.' } as TaskView['landing'];
    const { counts, tasks } = shown('failed', { status: 'completed' }, { status: 'completed', landing });
    assert.deepEqual(tasks.map(spokenName), ['t0, Completed', 't1, Held']);
    assert.deepEqual(counts, { total: 2, completed: 1, failed: 0 });
  });

  it('does not call the tasks of an interrupted run cancelled', () => {
    assert.deepEqual(shown('interrupted', { status: 'cancelled' }).tasks.map(spokenName), ['t0, Interrupted']);
  });

  it('shows neither the output nor the time of the failed attempt for a task that waits for its retry', () => {
    const attempts = [{ agent: 'a', startedAt: 0, endedAt: 5000, error: 'No.' }];
    const [task] = shown('running', { status: 'pending', assignee: 'a', attempts, preview: '2 tests failed' }).tasks;
    assert.deepEqual([task.preview, captionOf(task)], ['', 'a']);
  });
});
